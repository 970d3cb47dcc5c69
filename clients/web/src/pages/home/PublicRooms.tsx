import { useEffect, useState } from "preact/hooks";
import { requestJson } from "../../api/http";
import { RULESETS } from "../../generated/constants";
import type { RoomListing } from "../../generated/types";
import { Link } from "../../router";

const REFRESH_INTERVAL_MS = 3000;

export function PublicRooms() {
  const [rooms, setRooms] = useState<RoomListing[] | Error | null>(null);
  useEffect(() => {
    const refreshRooms = () =>
      document.hidden || requestJson<RoomListing[]>("GET", "rooms").then(setRooms, setRooms);
    const timer = setInterval(refreshRooms, REFRESH_INTERVAL_MS);
    refreshRooms();
    return () => clearInterval(timer);
  }, []);

  if (rooms === null) return <p class="hint">Looking for rooms…</p>;
  if (rooms instanceof Error)
    return <p class="hint">{rooms.message} Solo and one-keyboard games still work.</p>;
  if (rooms.length === 0)
    return <p class="hint">None right now. Make a room and list it, or join a private one by its code.</p>;
  return (
    <ul class="rows">
      {rooms.map((room) => (
        <li key={room.code}>
          <div class="grow">
            <b>{room.name}</b>
            <span class="hint">
              {RULESETS[room.ruleset].title} · first to {room.first_to} ·{" "}
              {room.players.join(", ") || "nobody seated"}
            </span>
          </div>
          <span class={room.status === "playing" ? "tag live" : "tag"}>
            {room.status === "playing" ? "Playing" : `${room.players.length} of ${room.seats} seats`}
          </span>
          <Link to={`/watch/${room.watch_code}`} class="button quiet">
            Watch
          </Link>
          <Link to={`/r/${room.code}`} class="button">
            Join
          </Link>
        </li>
      ))}
    </ul>
  );
}
