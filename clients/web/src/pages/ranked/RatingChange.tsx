import { useEffect, useState } from "preact/hooks";
import { account, getWithOptionalAuth } from "../../api/session";
import { UNRANKED_LABELS } from "../../generated/constants";
import type { GameResult, Profile, Rating, UnrankedReason } from "../../generated/types";

const POLL_INTERVAL_MS = 2000;

interface RatingUpdate {
  /** Missing if the set is not rated. */
  rating?: Rating;
  unranked: UnrankedReason | null;
}

/** Resolves to undefined until the server has stored the rating of the set that `gameId` ended. */
async function fetchRatingUpdate(gameId: string): Promise<RatingUpdate | undefined> {
  // In this order: `unranked` is stored with the rating, so it is current if the profile is.
  const { ratings } = await getWithOptionalAuth<Profile>(`players/${account.value?.id}`);
  const { ruleset, unranked, finished_at } = await getWithOptionalAuth<GameResult>(`games/${gameId}`);
  if (unranked === "too_fast") return { unranked };
  const rating = ratings.find((each) => each.ruleset === ruleset);
  return rating?.history.some(({ at }) => at >= finished_at) ? { rating, unranked } : undefined;
}

function formatChange({ rating, history }: Rating): string {
  const previous = history[history.length - 2]?.rating;
  return previous === undefined
    ? "your first"
    : `${rating < previous ? "−" : "+"}${Math.abs(rating - previous)}`;
}

/** The effect on the player's rating of the set that `gameId` ended. */
export function RatingChange({ gameId }: { gameId: string }) {
  const [update, setUpdate] = useState<RatingUpdate>();
  useEffect(() => {
    if (update) return;
    const poll = () =>
      fetchRatingUpdate(gameId).then(
        (latest) => latest && setUpdate(latest),
        () => {},
      );
    const timer = setInterval(poll, POLL_INTERVAL_MS);
    poll();
    return () => clearInterval(timer);
  }, [gameId, update]);
  if (!update) return <p class="hint">Your rating has not been updated yet.</p>;
  const { rating, unranked } = update;
  return (
    <>
      {rating && (
        <p class="honours">
          <b>Rating {rating.rating}</b> {formatChange(rating)}
        </p>
      )}
      {unranked && (
        <p class="hint">
          {UNRANKED_LABELS[unranked]}
          {!rating && ", so nobody is rated"}
        </p>
      )}
    </>
  );
}
