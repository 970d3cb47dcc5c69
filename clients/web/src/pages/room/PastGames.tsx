import { getWithOptionalAuth } from "../../api/session";
import { prefix } from "../../api/site";
import { useAsyncValue } from "../../components/loading";
import type { RoomDescription } from "../../generated/types";

const GAMES_SHOWN = 10;

/** Links to the room's latest replays. They open in a new tab, so that this tab keeps its seat. */
export function PastGames({ code }: { code: string }) {
  const room = useAsyncValue(code, () => getWithOptionalAuth<RoomDescription>(`rooms/${code}`));
  const games = room instanceof Error ? [] : (room?.games ?? []);
  const links = games.map(({ id, winner }, index) => (
    <a
      key={id}
      href={`${prefix}/replay/${id}`}
      target="_blank"
      rel="noopener"
      title={winner ? `Won by ${winner}` : "A draw"}
    >
      Game {index + 1}
    </a>
  ));
  return <p class="past-games hint">{links.length > 0 && <>Replays: {links.slice(-GAMES_SHOWN)}</>}</p>;
}
