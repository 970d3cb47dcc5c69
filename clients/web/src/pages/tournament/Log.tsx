import { Action } from "./Action";
import { hasRole, type TournamentContext } from "./context";
import { useSearch } from "./useSearch";

export function Log(context: TournamentContext) {
  const { log, undoable } = context.page;
  const search = useSearch([...log].reverse(), ({ who, summary }) => [who, summary]);
  return (
    <section class="card">
      <div class="card-head">
        <h2>What the staff have done</h2>
        {search.field}
        {undoable && hasRole(context, "referee") && (
          <Action onClick={() => context.previewCommand("undo")}>Undo the last correction</Action>
        )}
      </div>
      <ul class="rows">
        {search.shown.map(({ who, summary }, index) => (
          <li key={index}>
            <span class="grow">{summary}</span>
            <bdi class="hint">{who}</bdi>
          </li>
        ))}
      </ul>
      {search.rest}
    </section>
  );
}
