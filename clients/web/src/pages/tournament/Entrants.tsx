import { showToast } from "../../components/Toasts";
import type { EntrantView } from "../../generated/types";
import { formatCount } from "../../labels";
import { Action } from "./Action";
import { hasRole, type TournamentContext } from "./context";
import { useSearch } from "./useSearch";

const STATES = {
  entered: "",
  withdrawn: "withdrawn",
  disqualified: "disqualified",
  absent: "did not check in",
};

function getEntrantActions(
  context: TournamentContext,
  { id: entrant, name, seed, state, is_claimed, is_checked_in }: EntrantView,
) {
  const { page, runCommand, previewCommand } = context;
  const [isOrganiser, isWaiting] = [hasRole(context, "organiser"), page.status === "waiting"];
  const renameEntrant = () => {
    const inputText = prompt(`A new name for ${name}`, name);
    if (inputText) runCommand({ rename: { entrant, name: inputText } });
  };
  const changeSeed = () => {
    const inputText = prompt(
      isWaiting ? `Move ${name} to which seed?` : `Swap ${name} with which seed?`,
      String(seed),
    );
    const other = page.entrants.find((each) => each.seed === Number(inputText));
    if (!other) return inputText && showToast(`Nobody is seed ${inputText}.`);
    if (!isWaiting) return previewCommand({ swap: { first: entrant, second: other.id } });
    const order = page.entrants.map(({ id }) => id).filter((id) => id !== entrant);
    order.splice(Number(inputText) - 1, 0, entrant);
    runCommand({ seed: { order } });
  };
  const actions: [boolean, string, () => unknown][] = [
    [
      page.is_check_in_open,
      is_checked_in ? "Check out" : "Check in",
      () => runCommand({ check_in: { entrant, is_checked_in: !is_checked_in } }),
    ],
    [seed !== null && (isOrganiser || !isWaiting), isWaiting ? "Change seed" : "Swap", changeSeed],
    [isOrganiser, "Rename", renameEntrant],
    [isOrganiser && is_claimed, "Undo claim", () => runCommand({ unclaim: { entrant } })],
    [isOrganiser && isWaiting, "Remove", () => runCommand({ remove: { entrant } })],
    [!isWaiting && state === "entered", "Withdraw", () => previewCommand({ withdraw: { entrant } })],
    [!isWaiting && state === "entered", "Disqualify", () => previewCommand({ disqualify: { entrant } })],
    [
      state === "withdrawn" || state === "absent",
      "Bring back",
      () => previewCommand({ rejoin: { entrant } }),
    ],
    [state === "disqualified", "Reinstate", () => previewCommand({ reinstate: { entrant } })],
  ];
  return actions.filter(([isAvailable]) => isAvailable);
}

function EntrantRow({ context, entrant }: { context: TournamentContext; entrant: EntrantView }) {
  const notes = [
    entrant.id === context.you?.entrant && "you",
    entrant.bot ? `bot, level ${entrant.bot}` : !entrant.is_claimed && "not claimed",
    STATES[entrant.state],
    entrant.qualifier?.text,
  ];
  const summary = (
    <>
      <small class="hint">{entrant.seed}</small>
      <span class="grow">
        <b>{entrant.name}</b>
        <span class="hint">{notes.filter(Boolean).join(" · ")}</span>
      </span>
      {context.page.is_check_in_open && entrant.is_checked_in && <span class="tag live">Checked in</span>}
    </>
  );
  if (!hasRole(context, "referee")) return <li class="entrant">{summary}</li>;
  return (
    <li>
      <details>
        <summary class="entrant">{summary}</summary>
        <div class="tools">
          {getEntrantActions(context, entrant).map(([, text, action]) => (
            <Action key={text} kind="small" onClick={action}>
              {text}
            </Action>
          ))}
        </div>
      </details>
    </li>
  );
}

export function Entrants(context: TournamentContext) {
  const { entrants } = context.page;
  const search = useSearch(entrants, ({ name }) => [name]);
  return (
    <section class="card" aria-label="Entrants">
      <div class="card-head">
        <h2>{formatCount(entrants.length, "entrant")}</h2>
        {search.field}
      </div>
      <ul class="entrants">
        {search.shown.map((entrant) => (
          <EntrantRow key={entrant.id} context={context} entrant={entrant} />
        ))}
      </ul>
      {search.rest}
    </section>
  );
}
