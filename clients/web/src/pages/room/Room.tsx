import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { RoomConnection } from "../../api/roomConnection";
import { account } from "../../api/session";
import { Boards } from "../../components/Boards";
import { KeysAside } from "../../components/KeyLegend";
import { LocalMatch } from "../../components/LocalMatch";
import { PageLayout } from "../../components/PageLayout";
import { Provisional } from "../../components/Provisional";
import { useKeyboard } from "../../game/keyboard";
import { RULESETS } from "../../generated/constants";
import type { LocalPlay } from "../../generated/core";
import type { ApiError, RoomInfo, RoomViewModel } from "../../generated/types";
import { Link, navigate } from "../../router";
import { settings } from "../../settings";
import { Chat } from "./Chat";
import { ConnectionQuality } from "./ConnectionQuality";
import { Lobby } from "./Lobby";
import { getScheduledInfo, getSoloInfo, getTournamentPath } from "./roomKind";
import { ScheduledLobby } from "./ScheduledLobby";
import { SetResult } from "./SetResult";
import { SoloRoom } from "./SoloRoom";
import { useTargeting } from "./useTargeting";

const ERROR_TITLES: Partial<Record<ApiError["code"], string>> = {
  unknown_room: "No such room",
  update_needed: "Update needed",
  replaced: "Open in another tab",
  removed: "Removed from the room",
  banned: "Banned",
  room_full: "Room full",
  spectators_full: "Too many spectators",
};

function FatalErrorPage({
  apiError,
  connection,
}: {
  apiError: Pick<ApiError, "code" | "message">;
  connection: RoomConnection;
}) {
  return (
    <PageLayout>
      <main class="page notice">
        <section class="card result">
          <h1>{ERROR_TITLES[apiError.code] ?? "Could not join"}</h1>
          <p>{apiError.message}</p>
          <div class="actions">
            <Link to="/" class="button">
              Front page
            </Link>
            {apiError.code === "update_needed" && (
              <button type="button" class="primary" onClick={() => location.reload()}>
                Reload
              </button>
            )}
            {apiError.code === "replaced" && (
              <button type="button" class="primary" onClick={() => connection.joinRoom()}>
                Play here
              </button>
            )}
          </div>
        </section>
      </main>
    </PageLayout>
  );
}

function formatScoreLine(room: RoomInfo): string {
  return room.score.map(({ name, wins }) => `${name} ${wins}`).join(", ");
}

function InRoom({
  connection,
  viewModel,
  room,
}: {
  connection: RoomConnection;
  viewModel: RoomViewModel;
  room: RoomInfo;
}) {
  const { game } = viewModel;
  const localMember = room.members.find(({ id }) => id === viewModel.member);
  const isPlaying = room.status === "playing";
  const [showsChat, setShowsChat] = useState(false);
  // After a set, a joining member sees the lobby and a spectator sees the result.
  const [showsResult, setShowsResult] = useState(localMember === undefined);
  useLayoutEffect(() => setShowsResult((shows) => shows || isPlaying), [isPlaying]);
  const [scheduledInfo, isCasual] = [getScheduledInfo(room), room.occasion === "casual"];
  const showsBoards =
    isPlaying || ((showsResult || !isCasual) && room.status === "finished" && game !== null);
  const canReady = isCasual ? !isPlaying : room.status === "waiting";
  const toggleReady =
    localMember?.role === "player" && canReady
      ? () => connection.sendOrShowError({ ready: !localMember.ready })
      : undefined;

  const targeting = useTargeting(
    connection,
    isPlaying && room.score.length > 2 && game?.has_board && game.rules.attack !== "none" && game.id,
  );
  useKeyboard({
    bindings: showsBoards && game?.has_board ? [settings.value.keys] : [],
    onKey: (time, _, key, isDown) => connection.handleKey(time, key, isDown),
    onReleaseAll: () => connection.releaseKeys(),
    commands: { KeyR: toggleReady, ...targeting.commands },
  });
  // Blur any focused field, which would otherwise consume the first key presses of the game.
  useLayoutEffect(() => {
    if (game?.has_board && game.id && document.activeElement instanceof HTMLElement)
      document.activeElement.blur();
  }, [game?.id, game?.has_board]);

  const leaveRoom = () => {
    if (isPlaying && localMember?.role === "player" && !confirm("Leave the room and forfeit this set?"))
      return;
    connection.close(localMember !== undefined);
    navigate(getTournamentPath(room) ?? "/");
  };
  const tools = (
    <>
      <ConnectionQuality viewModel={viewModel} />
      {showsBoards && (
        <button type="button" class="quiet" aria-pressed={showsChat} onClick={() => setShowsChat(!showsChat)}>
          Chat
          {viewModel.chat.length > 0 && (
            <span class="count">{viewModel.chat[viewModel.chat.length - 1]?.number}</span>
          )}
        </button>
      )}
      <button type="button" class="quiet" onClick={leaveRoom}>
        Leave
      </button>
    </>
  );
  const watching = localMember?.role === "player" ? "" : " · watching";
  const detail = `${RULESETS[room.settings.rules.ruleset].title} · first to ${room.settings.first_to}${watching}`;
  const chat = (
    <Chat
      lines={viewModel.chat}
      onSend={localMember && ((text) => connection.sendOrShowError({ chat: text }))}
    />
  );
  return (
    <PageLayout title={room.settings.name} detail={detail} tools={tools} isGame={showsBoards}>
      {targeting.control}
      {showsBoards ? (
        <main class="arena" data-phase={game?.phase} data-has-board={game?.has_board}>
          {game?.has_board && <KeysAside rules={game.rules} />}
          <Boards source={connection} label="The game" />
          <p class="unseen" role="status">
            {formatScoreLine(room)}
          </p>
          {isPlaying && viewModel.is_provisional && <Provisional />}
          {game && viewModel.set_result && (
            <SetResult
              room={room}
              game={game}
              result={viewModel.set_result}
              isProvisional={viewModel.is_provisional}
              localMember={localMember}
              onRematch={toggleReady}
              onLobby={() => setShowsResult(false)}
            />
          )}
          {showsChat && <aside class="chat-aside">{chat}</aside>}
        </main>
      ) : scheduledInfo ? (
        <ScheduledLobby
          room={room}
          info={scheduledInfo}
          isProvisional={viewModel.is_provisional}
          serverMs={viewModel.server_ms ?? 0}
          localMember={localMember}
          onToggleReady={toggleReady}
          chat={chat}
        />
      ) : (
        <Lobby
          connection={connection}
          room={room}
          localMember={localMember}
          onToggleReady={toggleReady}
          chat={chat}
        />
      )}
    </PageLayout>
  );
}

export function Room({ code, isWatching }: { code: string; isWatching: boolean }) {
  const [connection] = useState(() => new RoomConnection(code, isWatching));
  const [viewModel, fatalError] = [connection.viewModel.value, connection.fatalError.value];
  const [offline, setOffline] = useState<LocalPlay>();
  const [{ handling }, player] = [settings.value, account.value?.id];
  const joinedAs = useRef(player);

  useLayoutEffect(() => {
    // Accidental navigation must not forfeit a set, so the seat is retained while one is running.
    const keepsSeat = (room?: RoomInfo | null) => room?.status === "playing" && !getSoloInfo(room);
    return () => connection.close(!isWatching && !keepsSeat(connection.viewModel.peek()?.room));
  }, [connection, isWatching]);
  useEffect(() => {
    if (!isWatching) connection.trySend({ handling });
  }, [connection, isWatching, handling]);
  useEffect(() => {
    if (joinedAs.current && player && joinedAs.current !== player) connection.joinRoom();
    joinedAs.current = player;
  }, [connection, player]);
  useEffect(() => {
    if (fatalError?.code === "watch_only") navigate(`/watch/${code}`, "replace");
    // After a correction or restart, the tournament schedules the set in a new room.
    const tournament =
      fatalError?.code === "unknown_room" && viewModel?.room && getTournamentPath(viewModel.room);
    if (tournament) navigate(tournament, "replace");
  }, [fatalError, code]);

  if (offline && viewModel?.game) {
    const note = <p>Unranked from here. Your score so far is kept.</p>;
    return (
      <LocalMatch
        title="Solo"
        rules={viewModel.game.rules}
        slots={["person"]}
        initialGame={offline}
        note={note}
        backLabel="Change game"
        onBack={() => navigate("/solo")}
      />
    );
  }
  if (fatalError) return <FatalErrorPage apiError={fatalError} connection={connection} />;
  if (viewModel?.room) {
    const { room, game } = viewModel;
    const info = getSoloInfo(room);
    const goOffline = (botLevel?: number) => {
      const offlineGame = connection.continueOffline();
      offlineGame?.setDemoBot(performance.now(), botLevel);
      setOffline(offlineGame);
      connection.close(true);
    };
    if (!info) return <InRoom connection={connection} viewModel={viewModel} room={room} />;
    const isCurrentUser = room.members.some(({ id, role }) => id === viewModel.member && role === "player");
    if (game && isCurrentUser)
      return <SoloRoom {...{ connection, viewModel, room, game, info }} onGoOffline={goOffline} />;
    if (game) return <InRoom connection={connection} viewModel={viewModel} room={room} />;
  }
  return (
    <PageLayout>
      <main class="page notice">
        <p class="hint">Connecting…</p>
      </main>
    </PageLayout>
  );
}
