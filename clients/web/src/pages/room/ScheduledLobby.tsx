import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Countdown } from "../../components/Countdown";
import { Provisional } from "../../components/Provisional";
import { UNRANKED_LABELS } from "../../generated/constants";
import type { Member, RoomInfo, ScheduledInfo } from "../../generated/types";
import { Link } from "../../router";

/** Links to the queue or tournament that scheduled the set. */
export function BackLink({ info: { purpose } }: { info: ScheduledInfo }) {
  return (
    <Link to={purpose === "ranked" ? "/ranked" : `/t/${purpose.tournament}`} class="button primary">
      {purpose === "ranked" ? "Back to the queue" : "Back to the tournament"}
    </Link>
  );
}

interface LobbyProps {
  room: RoomInfo;
  info: ScheduledInfo;
  isProvisional: boolean;
  serverMs: number;
  localMember?: Member;
  onToggleReady?: () => void;
  chat: ComponentChildren;
}

/** A ranked or tournament room before its set starts, or after a no-show. */
export function ScheduledLobby({
  room,
  info,
  isProvisional,
  serverMs,
  localMember,
  onToggleReady,
  chat,
}: LobbyProps) {
  const deadline = useMemo(() => performance.now() + (info.ready_by_ms ?? 0) - serverMs, [info.ready_by_ms]);
  const sides = room.members.filter(({ role }) => role === "player");
  const winner = sides.find(({ id }) => id === room.result?.winner);
  const needsReady = info.purpose !== "ranked";
  return (
    <main class="page column">
      <section class="card result" aria-label="Players">
        <div class="versus">
          {sides.map(({ id, name, connected, ready }) => (
            <div key={id}>
              <h2>{name}</h2>
              <span class={ready ? "tag live" : "tag"}>
                {ready ? (connected ? "Ready" : "Ready, but away") : connected ? "Here" : "Not here"}
              </span>
            </div>
          ))}
        </div>
        <p role="status">
          {room.result ? (
            winner ? (
              `${winner.name} wins: their opponent was not ready in time.`
            ) : (
              "Neither player was ready in time."
            )
          ) : info.ready_by_ms === null ? (
            "This set is being held. It starts when it is released and both are ready."
          ) : (
            <>
              Whoever is not {needsReady ? "ready" : "here"} in <Countdown deadline={deadline} /> forfeits.
            </>
          )}
        </p>
        {winner && info.purpose === "ranked" && <p class="hint">{UNRANKED_LABELS.no_play}</p>}
        {isProvisional && <Provisional />}
        <div class="actions">
          {room.result && <BackLink info={info} />}
          {onToggleReady && needsReady && (
            <button
              type="button"
              class={localMember?.ready ? "large" : "primary large"}
              onClick={onToggleReady}
            >
              {localMember?.ready ? "Not ready" : "Ready"} <kbd>R</kbd>
            </button>
          )}
        </div>
      </section>
      <section class="card chat-card is-short">{chat}</section>
    </main>
  );
}
