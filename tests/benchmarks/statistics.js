export const computeMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Rounds to two significant digits below ten, and to an integer otherwise. */
export const formatNumber = (value) =>
  value < 10 ? String(Number(value.toPrecision(2))) : Math.round(value).toLocaleString("en");

export function printTable(headings, rows) {
  const lines = [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`${lines.join("\n")}\n`);
}

/** The median duration of `action`. Its argument is the result of `prepare`, which is not timed. */
export async function measureMedianMs(count, action, prepare = () => {}) {
  const times = [];
  for (let index = 0; index < count; index++) {
    const prepared = await prepare(index);
    const start = performance.now();
    await action(prepared);
    times.push(performance.now() - start);
  }
  return computeMedian(times);
}
