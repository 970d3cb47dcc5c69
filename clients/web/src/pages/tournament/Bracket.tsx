import { useState } from "preact/hooks";
import { Select } from "../../components/fields";
import type { TournamentContext } from "./context";
import { SetGrid } from "./SetCard";
import { getRoundLabels, splitBracketSides, Tree } from "./Tree";
import { useSearch } from "./useSearch";

/** Enough for 130 entrants in double elimination. A larger bracket is shown one round at a time. */
const TREE_SETS_MAX = 260;

function Rounds({ page, you, openSet }: TournamentContext) {
  const [selected, setSelected] = useState<string>();
  const current = page.sets.find(({ status }) => status !== "finished") ?? page.sets[page.sets.length - 1];
  const round = selected ?? current?.round_label ?? "";
  const search = useSearch(
    page.sets.filter((set) => set.round_label === round),
    (set) => set.players,
  );
  return (
    <section class="card">
      <div class="card-head">
        <Select<string>
          label="Round"
          value={round}
          choices={getRoundLabels(page.sets).map((name) => [name, name])}
          onChange={setSelected}
        />
        {search.field}
      </div>
      <SetGrid sets={search.shown} userEntrantId={you?.entrant} showsRound={false} onOpen={openSet} />
      {search.rest}
    </section>
  );
}

export function Bracket(context: TournamentContext) {
  const { sets, settings } = context.page;
  if (sets.length > TREE_SETS_MAX || settings.format === "swiss" || settings.format === "round_robin")
    return <Rounds {...context} />;
  return (
    <>
      {splitBracketSides(sets).map((side) => (
        <div class="card tree-holder" key={side[0]?.section}>
          <Tree sets={side} userEntrantId={context.you?.entrant} onOpen={context.openSet} />
        </div>
      ))}
    </>
  );
}
