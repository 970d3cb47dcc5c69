import { useLayoutEffect } from "preact/hooks";
import type { RoomConnection } from "../../api/roomConnection";
import { getWithOptionalAuth } from "../../api/session";
import { Boards } from "../../components/Boards";
import { GameOver } from "../../components/GameOver";
import { SoloKeys } from "../../components/KeyLegend";
import { useAsyncValue } from "../../components/loading";
import { PageLayout } from "../../components/PageLayout";
import { Provisional } from "../../components/Provisional";
import { useChallengeLink } from "../../components/useChallengeLink";
import { useKeyboard } from "../../game/keyboard";
import { DEMO_BOT_LEVEL, getPauseKeys, getSoloBindings } from "../../game/localGame";
import { RULESETS, UNRANKED_LABELS } from "../../generated/constants";
import { findSoloMode } from "../../generated/core";
import type {
  GameViewModel,
  LeaderboardRanks,
  RoomInfo,
  RoomViewModel,
  SoloInfo,
} from "../../generated/types";
import { Link, navigate } from "../../router";
import { getLeaderboardPath } from "../records/Leaders";
import { ConnectionQuality } from "./ConnectionQuality";
import { getTournamentPath } from "./roomKind";

function NewBest({ game }: { game: GameViewModel }) {
  const ranking = useAsyncValue(game.id, () =>
    getWithOptionalAuth<LeaderboardRanks>(`games/${game.id}/honours`),
  );
  if (!ranking || ranking instanceof Error) return null;
  const ranks = [
    ranking.all_time && `#${ranking.all_time} of all time`,
    ranking.week && `#${ranking.week} this week`,
    ranking.challenge && `#${ranking.challenge} in the challenge`,
  ].filter(Boolean);
  if (ranks.length === 0) return null;
  const best = game.rules.line_goal ? "New best time!" : "New high score!";
  return (
    <p class="honours">
      <b>{ranking.all_time || !ranking.week ? best : "Your best this week!"}</b> {ranks.join(" · ")}
    </p>
  );
}

interface SoloProps {
  connection: RoomConnection;
  viewModel: RoomViewModel;
  room: RoomInfo;
  game: GameViewModel;
  info: SoloInfo;
  /** Leaves the room and continues the board locally, played by a bot if `botLevel` is given. */
  onGoOffline(botLevel?: number): void;
}

/** The player's view of a server-run solo game. */
export function SoloRoom({ connection, viewModel, room, game, info, onGoOffline }: SoloProps) {
  const { rules } = game;
  const [isPaused, isOver] = [connection.isPaused.value, game.phase === "over"];
  const restart = () => {
    connection.setPaused(false);
    connection.sendOrShowError("restart");
  };
  const pause = () => connection.setPaused(!isOver);
  const togglePause = () => connection.setPaused(!isPaused && !isOver);
  const pauseCodes = getPauseKeys(rules);
  useKeyboard({
    bindings: [getSoloBindings(rules)],
    onKey: (time, _, key, isDown) => connection.handleKey(time, key, isDown),
    onReleaseAll: pause,
    commands: { ...Object.fromEntries(pauseCodes.map((code) => [code, togglePause])), KeyR: restart },
  });
  useLayoutEffect(() => {
    const pauseIfHidden = () => document.hidden && connection.setPaused(true);
    document.addEventListener("visibilitychange", pauseIfHidden);
    return () => document.removeEventListener("visibilitychange", pauseIfHidden);
  }, [connection]);

  const challenge = useChallengeLink(game.id, () => ({ room: room.code }));
  const backButton = (
    <button
      type="button"
      class="quiet"
      onClick={() =>
        navigate(getTournamentPath(room) ?? (info.challenge ? `/challenge/${info.challenge}` : "/solo"))
      }
    >
      {info.tournament ? "Tournament" : info.challenge ? "Top scores" : "Change game"}
    </button>
  );
  // These reasons are expected in a challenge or qualifier, where the game still counts.
  const isCounted = info.unranked === (info.challenge ? "known_pieces" : info.tournament && "changed_rules");
  const unrankedNote = !isCounted && info.unranked && <p>{UNRANKED_LABELS[info.unranked]}</p>;
  const extras = (
    <>
      {!isOver && challenge.button}
      {!isOver && !info.tournament && !info.challenge && (
        <button type="button" class="quiet" onClick={() => onGoOffline(DEMO_BOT_LEVEL)}>
          Let the bot play
        </button>
      )}
    </>
  );
  const tools = (
    <>
      <ConnectionQuality viewModel={viewModel} />
      <span class="on-wide">{extras}</span>
      <button type="button" class="quiet" disabled={isOver} onClick={togglePause}>
        {isPaused && !isOver ? "Resume" : "Pause"}
      </button>
      <button type="button" class="quiet" onClick={restart}>
        Restart
      </button>
      {backButton}
    </>
  );
  const mode = findSoloMode(rules);
  const detail = RULESETS[rules.ruleset].title + (info.unranked ? "" : " · ranked");
  return (
    <PageLayout title={room.settings.name} detail={detail} tools={tools} isGame onOpenSettings={pause}>
      <div class="strip" role="status">
        {!viewModel.is_connected && !isOver && (
          <p>
            The connection is lost, and the game is waiting for it.{" "}
            <button type="button" class="small" onClick={() => onGoOffline()}>
              Go on offline, unranked
            </button>
          </p>
        )}
        {isPaused && <span class="on-narrow">{extras}</span>}
        {!isOver && unrankedNote}
        {!isOver && challenge.link}
        {!isOver && challenge.link && !info.unranked && (
          <p class="hint">If it is started before you finish, this game is unranked.</p>
        )}
      </div>
      <main class="arena" data-phase={game.phase} data-has-board>
        <SoloKeys rules={rules} />
        <Boards source={connection} label="The game" />
        {isOver && (
          <GameOver
            headline={game.headline}
            summaries={game.summaries}
            status={
              <>
                {viewModel.is_provisional ? <Provisional /> : <NewBest key={game.id} game={game} />}
                {unrankedNote}
              </>
            }
            onRestart={restart}
            actions={
              <>
                {backButton}
                {challenge.button}
              </>
            }
          >
            <p class="past-games hint">
              <Link to={`/replay/${game.id}`}>Replay</Link>
              {mode && !info.challenge && (
                <Link to={getLeaderboardPath(rules.ruleset, mode)}>Leaderboard</Link>
              )}
            </p>
            {challenge.link}
          </GameOver>
        )}
      </main>
    </PageLayout>
  );
}
