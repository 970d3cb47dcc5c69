import { formatCount } from "../../labels";
import { findSetsByIds, getChampionNames, isQueued, type TournamentContext } from "./context";
import { SetGrid } from "./SetCard";
import { useSearch } from "./useSearch";

/** The active sets, the set that blocks the bracket, and the upcoming sets. */
export function CurrentSets({ page, you, openSet }: TournamentContext) {
  const activeSets = page.sets.filter(({ status }) => status === "ready" || status === "playing");
  const search = useSearch(activeSets, (set) => set.players);
  const [blockingSet] = findSetsByIds(
    page,
    page.holding_up && activeSets.length > 0 ? [page.holding_up] : [],
  );
  const next = findSetsByIds(page, page.up_next).filter(({ status }) => status === "waiting");
  const finished = page.sets.filter(({ status }) => status === "finished").length;
  const cardProps = { userEntrantId: you?.entrant, onOpen: openSet };
  if (page.status === "finished") {
    return (
      <section class="card">
        <p class="honours champion">
          {page.is_match ? "Winner" : "Champion"} <b>{getChampionNames(page).slice(0, 4).join(" and ")}</b>
        </p>
        <SetGrid sets={page.sets.slice(-1)} {...cardProps} />
      </section>
    );
  }
  return (
    <>
      <section class="card" aria-label="Playing now">
        <div class="card-head">
          <h2>Playing now</h2>
          {search.field || <span class="hint">{formatCount(finished, "set")} finished</span>}
        </div>
        {activeSets.some(isQueued) && (
          <p class="hint">Some sets are queued until the server has a free room or bot.</p>
        )}
        {blockingSet && !isQueued(blockingSet) && page.sets.length > finished + 1 && (
          <p class="holding-up">
            Holding up the rest:{" "}
            <button type="button" class="small" onClick={() => openSet(blockingSet.id)}>
              Set {blockingSet.number}, {blockingSet.players.join(" v ")}
            </button>
          </p>
        )}
        <SetGrid sets={search.shown} {...cardProps} />
        {search.rest}
      </section>
      {next.length > 0 && (
        <section class="card">
          <h2>Up next</h2>
          <SetGrid sets={next} {...cardProps} />
        </section>
      )}
    </>
  );
}
