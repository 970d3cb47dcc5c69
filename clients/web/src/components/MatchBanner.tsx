import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { account, getSessionToken } from "../api/session";
import { openJsonSocket } from "../api/socket";
import { playAlert } from "../game/alert";
import type { PendingMatch } from "../generated/types";
import { Link, path } from "../router";
import { loadItem, storeItem } from "../storage";
import { urgentTitle } from "./PageLayout";

const SUBSCRIPTION_TTL_MS = 7 * 86_400_000;
const subscriptionExpiry = signal(loadItem<number>("localStorage", "listens") ?? 0);

/** Subscribes every page in this browser to the player's pending matches, for `SUBSCRIPTION_TTL_MS`. */
export function enableMatchNotifications(): void {
  subscriptionExpiry.value = Date.now() + SUBSCRIPTION_TTL_MS;
  storeItem("localStorage", "listens", subscriptionExpiry.value);
}

export function MatchBanner() {
  const [matches, setMatches] = useState<PendingMatch[]>([]);
  const player = subscriptionExpiry.value > Date.now() && account.value?.id;
  useEffect(() => {
    if (!player) return;
    let knownCodes: string[] = [];
    // The sound and title are set here, because a hidden tab may not render for a long time.
    const onMessage = (message: { calls?: PendingMatch[] }) => {
      const latest = message.calls?.filter(({ tournament }) => tournament) ?? [];
      if (latest.some(({ code }) => !knownCodes.includes(code) && path.peek() !== `/r/${code}`)) playAlert();
      knownCodes = latest.map(({ code }) => code);
      urgentTitle.value = knownCodes.some((code) => path.peek() !== `/r/${code}`) ? "Your set is ready!" : "";
      setMatches(latest);
    };
    return openJsonSocket("calls", { getToken: getSessionToken, onMessage }).close;
  }, [player]);

  const match =
    player && !path.value.endsWith("/overlay") && matches.find(({ code }) => path.value !== `/r/${code}`);
  useEffect(() => {
    urgentTitle.value = match ? "Your set is ready!" : "";
  }, [match]);
  if (!match) return null;
  return (
    <div class="call" role="alert">
      <span class="grow">
        <b>Your set is ready</b>
        {match.name}
      </span>
      <Link to={`/r/${match.code}`} class="button">
        Go to your set
      </Link>
    </div>
  );
}
