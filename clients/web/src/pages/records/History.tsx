import { useState } from "preact/hooks";
import { getWithOptionalAuth } from "../../api/session";
import { LoadingStatus, useAsyncValue } from "../../components/loading";
import { Pager } from "../../components/Pager";
import { RULESETS, UNRANKED_LABELS } from "../../generated/constants";
import type { GameKind, GameResult } from "../../generated/types";
import { formatCount, formatDate, formatDuration } from "../../labels";
import { Link } from "../../router";

const KINDS: Record<GameKind, string> = {
  room: "Room",
  ranked: "Ranked",
  tournament: "Tournament",
  solo: "Solo",
  challenge: "Challenge",
};

function GameRow({ game, player }: { game: GameResult; player: number }) {
  const userResult = game.players.find((seat) => seat.player === player);
  if (!userResult) return null;
  const others = game.players.filter((seat) => seat !== userResult);
  const isWin = others.length > 0 && others.every(({ place }) => place > userResult.place);
  const duelResult = isWin ? "Won against" : userResult.place === 1 ? "Drew with" : "Lost to";
  const headline = [`${userResult.score.toLocaleString("en")} points`, `${duelResult} ${others[0]?.name}`][
    others.length
  ];
  // A challenge always has known pieces, and still counts on its own table.
  const isOnChallengeLeaderboard = game.kind === "challenge" && game.unranked === "known_pieces";
  const details = [
    KINDS[game.kind],
    RULESETS[game.ruleset].title,
    formatCount(userResult.lines, "line"),
    formatDuration(Math.floor(userResult.ticks / 60)),
  ];
  return (
    <li>
      <div class="grow">
        <b class={isWin ? "is-win" : ""}>
          {headline ?? `Place ${userResult.place} of ${game.players.length}`}
        </b>
        <span class="hint">{[...details, formatDate(game.finished_at)].join(" · ")}</span>
        {game.unranked && !isOnChallengeLeaderboard && (
          <span class="hint">{UNRANKED_LABELS[game.unranked]}</span>
        )}
      </div>
      <Link to={`/replay/${game.id}`}>Replay</Link>
    </li>
  );
}

export function History({ player }: { player: number }) {
  const [page, setPage] = useState(1);
  const games = useAsyncValue(page, () =>
    getWithOptionalAuth<GameResult[]>(`players/${player}/games?page=${page}`),
  );
  if (!Array.isArray(games)) return <LoadingStatus state={games} />;
  return (
    <>
      {games.length === 0 && <p class="hint">No games to show.</p>}
      <ul class="rows">
        {games.map((game) => (
          <GameRow key={game.id} game={game} player={player} />
        ))}
      </ul>
      <Pager page={page} rows={games.length} onChange={setPage} />
    </>
  );
}
