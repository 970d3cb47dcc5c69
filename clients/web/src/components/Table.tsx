/** The first row heads the columns, and each later row's first cell heads that row. */
export function Table({
  rows: [head = [], ...rows],
  caption,
}: {
  rows: (string | undefined)[][];
  caption?: string;
}) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard needs the focus for
    <div class="table-holder" tabIndex={0}>
      <table class="summaries">
        {caption && <caption>{caption}</caption>}
        <thead>
          <tr>
            {head.map((title, column) =>
              title ? (
                <th scope="col" key={column}>
                  {title}
                </th>
              ) : (
                <td key={column} />
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map(([title, ...values], row) => (
            <tr key={row}>
              <th scope="row">{title}</th>
              {values.map((value, column) => (
                <td key={column}>{value}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
