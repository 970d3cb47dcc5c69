import { Form, Input } from "../../components/Form";
import { TitledDialog } from "../../components/TitledDialog";
import type { SetView } from "../../generated/types";
import { Link } from "../../router";
import { Action } from "./Action";
import { findRoomCode, hasRole, isQueued, QUEUED_NOTE, type TournamentContext } from "./context";
import { SetCard } from "./SetCard";

interface SetProps {
  context: TournamentContext;
  set: SetView;
}

function StreamTools({ context: { page, runCommand }, set }: SetProps) {
  const others = page.featured.filter((id) => id !== set.id);
  const featureSets = (sets: number[]) => runCommand({ feature: { sets } });
  return (
    <>
      <h3>Stream</h3>
      <div class="tools">
        {page.featured.includes(set.id) ? (
          <Action onClick={() => featureSets(others)}>Take off the stream</Action>
        ) : (
          <>
            <Action onClick={() => featureSets([set.id, ...others.slice(1)])}>Feature</Action>
            {others[0] && (
              <Action onClick={() => featureSets([others[0] as number, set.id])}>Feature as second</Action>
            )}
          </>
        )}
        {(set.status === "waiting" || set.status === "ready") && (
          <Action onClick={() => runCommand({ hold: { set: set.id, is_held: !set.is_held } })}>
            {set.is_held ? "Release" : "Hold for the stream"}
          </Action>
        )}
      </div>
    </>
  );
}

function RefereeTools({ context: { runCommand, previewCommand }, set }: SetProps) {
  const setScore = async (values: Record<string, string>) => {
    previewCommand({ set_score: { set: set.id, wins: [Number(values.side0), Number(values.side1)] } });
    return undefined;
  };
  const isActive = set.status === "ready" || set.status === "playing";
  return (
    <>
      <h3>Referee</h3>
      <div class="tools">
        {isActive && (
          <Action onClick={() => runCommand({ pause: { set: set.id, is_paused: !set.is_paused } })}>
            {set.is_paused ? "Resume" : "Pause"}
          </Action>
        )}
        {set.status === "playing" && (
          <Action onClick={() => previewCommand({ replay_game: { set: set.id, game: null } })}>
            Restart this game
          </Action>
        )}
        {set.slots.map(
          ({ entrant, name }, side) =>
            entrant !== null &&
            set.winner_side !== side && (
              <Action
                key={side}
                onClick={() => previewCommand({ set_result: { set: set.id, winner: entrant, wins: null } })}
              >
                {name} wins
              </Action>
            ),
        )}
        <Action onClick={() => previewCommand({ double_forfeit: { set: set.id } })}>Both forfeit</Action>
      </div>
      <details>
        <summary>Play on from another score</summary>
        <Form action="Set score" kind="" onSubmit={setScore}>
          {set.slots.map(({ name, wins }, side) => (
            <Input
              key={side}
              label={name ?? ""}
              name={`side${side}`}
              type="number"
              min={0}
              max={set.first_to - 1}
              defaultValue={String(wins)}
            />
          ))}
        </Form>
      </details>
    </>
  );
}

export function SetDialog({ context, set, onClose }: SetProps & { onClose(): void }) {
  const code = findRoomCode(context.page, set);
  const isCurrentUser = set.slots.some(({ entrant }) => entrant !== null && entrant === context.you?.entrant);
  const canReferee = hasRole(context, "referee") && set.players.length === 2;
  return (
    <TitledDialog title={`Set ${set.number} · ${set.round_label}`} onClose={onClose}>
      <SetCard set={set} userEntrantId={context.you?.entrant} />
      {isQueued(set) && <p class="hint">{QUEUED_NOTE}</p>}
      <div class="actions">
        <span class="grow hint">First to {set.first_to}</span>
        {code && (
          <Link
            to={isCurrentUser || hasRole(context, "caster") ? `/r/${code}` : `/watch/${code}`}
            class="button primary"
          >
            {isCurrentUser ? "Play" : "Watch"}
          </Link>
        )}
      </div>
      <ul class="rows">
        {set.games.map((game, index) => (
          <li key={game.id}>
            <span class="grow">
              Game {index + 1}: {game.winner === null ? "a draw" : set.slots[game.winner]?.name}
            </span>
            {canReferee && (
              <Action
                kind="quiet small"
                onClick={() => context.previewCommand({ replay_game: { set: set.id, game: game.id } })}
              >
                Void and play again
              </Action>
            )}
            <Link to={`/replay/${game.id}`}>Replay</Link>
          </li>
        ))}
      </ul>
      {canReferee && <RefereeTools context={context} set={set} />}
      {hasRole(context, "caster") && <StreamTools context={context} set={set} />}
    </TitledDialog>
  );
}
