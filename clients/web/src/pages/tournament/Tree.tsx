import type { SetView } from "../../generated/types";
import { SetCard } from "./SetCard";

/** In ems, so that a whole tree scales with its text. */
const [CARD_WIDTH, COLUMN_WIDTH, ROW_HEIGHT, HEADING_HEIGHT] = [12, 14, 5.2, 1.8];
/** From a card's top to the line between its two players. */
const CONNECTOR_OFFSET = 2.95;

/** Each leaf set gets its own row, and every other set is centred between its feeder sets. */
function assignRows(sets: SetView[]): { rows: Map<number, number>; count: number } {
  const rows = new Map<number, number>();
  let count = 0;
  const assignRow = (set: SetView): number => {
    const feederRows = sets.filter(({ winner_to }) => winner_to === set.id).map(assignRow);
    const row = feederRows.length ? (Math.min(...feederRows) + Math.max(...feederRows)) / 2 : count++;
    rows.set(set.id, row);
    return row;
  };
  sets.filter((set) => !sets.some(({ id }) => id === set.winner_to)).forEach(assignRow);
  return { rows, count };
}

/** The winners' side with the grand final, and then the losers' side if there is one. */
export function splitBracketSides(sets: SetView[]): SetView[][] {
  const sides = [
    sets.filter(({ section }) => section !== "losers"),
    sets.filter(({ section }) => section === "losers"),
  ];
  return sides.filter((side) => side.length > 0);
}

export function getRoundLabels(sets: SetView[]): string[] {
  return [...new Set(sets.map((set) => set.round_label))];
}

export function getTreeSize(sets: SetView[]): { width: number; height: number } {
  const width = (getRoundLabels(sets).length - 1) * COLUMN_WIDTH + CARD_WIDTH;
  return { width, height: HEADING_HEIGHT + assignRows(sets).count * ROW_HEIGHT };
}

export function Tree({
  sets,
  userEntrantId,
  onOpen,
}: {
  sets: SetView[];
  userEntrantId?: number | null;
  onOpen?(id: number): void;
}) {
  const [rounds, { rows }, { width, height }] = [getRoundLabels(sets), assignRows(sets), getTreeSize(sets)];
  const getLeft = (set: SetView) => rounds.indexOf(set.round_label) * COLUMN_WIDTH;
  const getTop = (set: SetView) => HEADING_HEIGHT + (rows.get(set.id) ?? 0) * ROW_HEIGHT;
  const lines = sets.map((set) => {
    const next = sets.find(({ id }) => id === set.winner_to);
    return next
      ? `M${getLeft(set) + CARD_WIDTH} ${getTop(set) + CONNECTOR_OFFSET}H${getLeft(next) - 1}V${getTop(next) + CONNECTOR_OFFSET}h1`
      : "";
  });
  return (
    <div class="tree" style={{ width: `${width}em`, height: `${height}em` }}>
      <svg viewBox={`0 0 ${width} ${height}`} aria-hidden="true">
        <path d={lines.join("")} />
      </svg>
      {rounds.map((round, column) => (
        <section
          key={round}
          aria-label={round}
          style={{ left: `${column * COLUMN_WIDTH}em`, width: `${CARD_WIDTH}em` }}
        >
          <h3>{round}</h3>
          {sets
            .filter((set) => set.round_label === round)
            .map((set) => (
              <div key={set.id} style={{ top: `${getTop(set)}em` }}>
                <SetCard set={set} userEntrantId={userEntrantId} onOpen={onOpen} />
              </div>
            ))}
        </section>
      ))}
    </div>
  );
}
