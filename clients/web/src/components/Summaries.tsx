import type { PlayerSummary } from "../generated/types";
import { Table } from "./Table";

/** With more players than this, each gets a row instead of a column. */
const COLUMNS_MAX = 3;

export function Summaries({ summaries, caption }: { summaries: PlayerSummary[]; caption?: string }) {
  const ranked = [...summaries].sort((a, b) => a.place - b.place);
  const labels = ranked[0]?.figures.map((figure) => figure.label) ?? [];
  if (ranked.length === 1) {
    return (
      <dl class="figures">
        {ranked[0]?.figures.map(({ label, value }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    );
  }
  const byPlayer = [
    ["", ...labels],
    ...ranked.map(({ name, place, figures: stats }) => [
      ranked.length > 2 ? `${place}. ${name}` : name,
      ...stats.map(({ value }) => value),
    ]),
  ];
  const byStat = ["", ...labels].map((_, column) => byPlayer.map((row) => row[column]));
  return <Table rows={ranked.length > COLUMNS_MAX ? byPlayer : byStat} caption={caption} />;
}
