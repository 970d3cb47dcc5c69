import { Provisional } from "../../components/Provisional";
import { Summaries } from "../../components/Summaries";
import type { GameViewModel, Member, RoomInfo, SetResultViewModel } from "../../generated/types";
import { RatingChange } from "../ranked/RatingChange";
import { PastGames } from "./PastGames";
import { getScheduledInfo } from "./roomKind";
import { BackLink } from "./ScheduledLobby";

interface ResultProps {
  room: RoomInfo;
  game: GameViewModel;
  result: SetResultViewModel;
  isProvisional: boolean;
  localMember?: Member;
  onRematch?: () => void;
  onLobby(): void;
}

export function SetResult({
  room,
  game,
  result,
  isProvisional,
  localMember,
  onRematch,
  onLobby,
}: ResultProps) {
  const scheduledInfo = getScheduledInfo(room);
  return (
    <div class="overlay">
      <section class="card result" aria-label="Result">
        <h2>{result.headline}</h2>
        {result.score ? <p class="set-score">{result.score}</p> : <p class="hint">{result.games_won}</p>}
        {result.note && <p class="hint">{result.note}</p>}
        {isProvisional && <Provisional />}
        {scheduledInfo?.purpose === "ranked" && localMember?.role === "player" && !isProvisional && (
          <RatingChange gameId={game.id} />
        )}
        <Summaries summaries={game.summaries} caption="Last game" />
        <PastGames code={room.code} />
        <div class="actions">
          {scheduledInfo && <BackLink info={scheduledInfo} />}
          {room.occasion === "casual" && (
            <button type="button" class="quiet" onClick={onLobby}>
              Back to the lobby
            </button>
          )}
          {onRematch && (
            <button type="button" class={localMember?.ready ? "" : "primary"} onClick={onRematch}>
              {localMember?.ready ? "Cancel" : "Rematch"} <kbd>R</kbd>
            </button>
          )}
        </div>
        <p class="hint awaited" role="status">
          {result.rematch_status}
        </p>
      </section>
    </div>
  );
}
