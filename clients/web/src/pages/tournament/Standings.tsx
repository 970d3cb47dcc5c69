import { getApiUrl } from "../../api/http";
import type { TieBreak, TournamentPage, TournamentStanding } from "../../generated/types";
import type { TournamentContext } from "./context";
import { useSearch } from "./useSearch";

const TIE_BREAKS: Record<TieBreak, [string, string]> = {
  buchholz: ["Buchholz", "the points of all opponents"],
  sonneborn_berger: ["S–B", "the points of beaten opponents"],
  head_to_head: ["Head to head", "wins against those on the same points"],
  game_difference: ["Games ±", "games won less games lost"],
};

export function StandingsTable({
  page,
  rows,
  userEntrantId,
}: {
  page: TournamentPage;
  rows: TournamentStanding[];
  userEntrantId?: number | null;
}) {
  const hasPoints = page.tie_breaks.length > 0;
  return (
    <table class="listing">
      <thead>
        <tr>
          <th scope="col">Place</th>
          <th scope="col" class="main">
            Name
          </th>
          {hasPoints && <th scope="col">Points</th>}
          <th scope="col">Sets</th>
          {page.tie_breaks.map((kind) => (
            <th scope="col" class="minor" key={kind}>
              {TIE_BREAKS[kind][0]}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.entrant} class={row.entrant === userEntrantId ? "is-own" : ""}>
            <td>{row.place === 1 && !hasPoints && page.status !== "finished" ? "Still in" : row.place}</td>
            <th scope="row" class="main">
              <bdi>{row.name}</bdi>
            </th>
            {hasPoints && <td>{row.points}</td>}
            <td>
              {row.wins}–{row.losses}
            </td>
            {row.tie_breaks.map((value, index) => (
              <td class="hint minor" key={index}>
                {value}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Standings({ id, page, you }: TournamentContext) {
  const search = useSearch(page.standings, ({ name }) => [name]);
  const rules = page.tie_breaks.map((kind) => TIE_BREAKS[kind][1]);
  const renderDownloadLink = (file: string, text: string) => (
    <a href={getApiUrl(`tournaments/${id}/exports/${file}`)} download>
      {text}
    </a>
  );
  return (
    <section class="card">
      <div class="card-head">
        <p class="past-games hint">
          Download {renderDownloadLink("standings.csv", "Standings CSV")}{" "}
          {renderDownloadLink("sets.csv", "Sets CSV")} {renderDownloadLink("results.json", "JSON")}
        </p>
        {search.field}
      </div>
      <StandingsTable page={page} rows={search.shown} userEntrantId={you?.entrant} />
      {search.rest}
      {rules.length > 0 && <p class="hint">Ties are broken by {rules.join(", then ")}.</p>}
    </section>
  );
}
