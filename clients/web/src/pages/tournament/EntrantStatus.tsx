import { useMemo } from "preact/hooks";
import { requestAuthenticated } from "../../api/session";
import { Countdown } from "../../components/Countdown";
import { NameField } from "../../components/fields";
import { showToast } from "../../components/Toasts";
import type { CreateRoomResponse, EntrantView } from "../../generated/types";
import { navigate } from "../../router";
import { Action } from "./Action";
import { isQueued, QUEUED_NOTE, type TournamentContext } from "./context";

function formatEntrantStatus({ page }: TournamentContext, userEntrant: EntrantView): string {
  const next = page.sets.find(
    (set) => set.status !== "finished" && set.slots.some(({ entrant }) => entrant === userEntrant.id),
  );
  const opponent = next?.slots.find(({ entrant }) => entrant !== userEntrant.id);
  const place = page.standings.find(({ entrant }) => entrant === userEntrant.id)?.place;
  if (userEntrant.state !== "entered")
    return `You are ${userEntrant.state === "absent" ? "not in the draw" : userEntrant.state}.`;
  if (page.status === "waiting") return "Keep a tab open on this server, and you will be called to each set.";
  if (next && isQueued(next)) return `${next.round_label}, against ${opponent?.name}. ${QUEUED_NOTE}`;
  if (next)
    return `Next: ${next.round_label}, against ${opponent?.name ?? `the ${opponent?.placeholder?.toLowerCase().replace("of", "of set")}`}.`;
  return page.status === "playing" && page.tie_breaks.length > 0
    ? "Waiting for the other sets."
    : `You finished in place ${place}.`;
}

function Entered({ context, userEntrant }: { context: TournamentContext; userEntrant: EntrantView }) {
  const { id, page, you, runCommand, previewCommand } = context;
  const clockOffsetMs = useMemo(() => (you?.now ?? 0) - performance.now(), [you]);
  const startQualifier = () =>
    requestAuthenticated<CreateRoomResponse>("POST", `tournaments/${id}/qualifier`).then(
      ({ code }) => navigate(`/r/${code}`),
      showToast,
    );
  const entrant = userEntrant.id;
  return (
    <>
      <div class="grow">
        <b>You are {userEntrant.name}</b>
        <span class="hint">{formatEntrantStatus(context, userEntrant)}</span>
      </div>
      {page.status !== "finished" && userEntrant.state === "entered" && (
        <Action
          kind="quiet"
          onClick={() =>
            confirm("Withdraw, and forfeit any sets that you have left?") &&
            runCommand({ withdraw: { entrant } })
          }
        >
          Withdraw
        </Action>
      )}
      {userEntrant.state === "withdrawn" && (
        <Action onClick={() => previewCommand({ rejoin: { entrant } })}>Rejoin</Action>
      )}
      {page.qualifier?.is_open && (
        <Action kind="primary" onClick={startQualifier}>
          Play the qualifier <Countdown deadline={page.qualifier.closes_at - clockOffsetMs} />
        </Action>
      )}
      {page.is_check_in_open && (
        <Action
          kind={userEntrant.is_checked_in ? "" : "primary"}
          onClick={() => runCommand({ check_in: { entrant, is_checked_in: !userEntrant.is_checked_in } })}
        >
          {userEntrant.is_checked_in ? "Checked in ✓" : "Check in"}
        </Action>
      )}
    </>
  );
}

/** The current user's entry, or the controls to claim one or sign up. */
export function EntrantStatus({
  context,
  onRedeem,
}: {
  context: TournamentContext;
  onRedeem(token: string): void;
}) {
  const { page, you, runCommand } = context;
  const userEntrant = page.entrants.find(({ id, is_claimed }) => is_claimed && id === you?.entrant);
  const unclaimed = page.is_match ? page.entrants.filter(({ is_claimed }) => !is_claimed) : [];
  const canSignUp = page.settings.sign_up && page.status === "waiting";
  if (!userEntrant && unclaimed.length === 0 && !canSignUp) return null;
  return (
    <section class="card your-place" aria-label="Your place">
      {userEntrant ? (
        <Entered context={context} userEntrant={userEntrant} />
      ) : unclaimed.length > 0 ? (
        <>
          <b class="grow">Which player are you?</b>
          {unclaimed.map(({ id, name }) => (
            <Action key={id} kind="primary" onClick={() => onRedeem(String(id))}>
              I am {name}
            </Action>
          ))}
        </>
      ) : (
        <>
          <b class="grow">Sign-up is open</b>
          <NameField />
          <Action kind="primary" onClick={() => runCommand("sign_up")}>
            Sign up
          </Action>
        </>
      )}
    </section>
  );
}
