import { useEffect, useState } from "preact/hooks";
import { getWithOptionalAuth } from "../../api/session";
import { LoadingStatus } from "../../components/loading";
import { RULESETS } from "../../generated/constants";
import type { NodeLoad, RoomLoad, ServerLoad } from "../../generated/types";
import { formatCount } from "../../labels";
import { Link } from "../../router";

const POLL_INTERVAL_MS = 3000;
const PLAYERS_NAMED_MAX = 4;

function formatUptime(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 120) return `${minutes} min`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

/** CPU usage since the `previous` sample, as a percentage of one core. */
function formatCpuUsage(node: NodeLoad, previous?: NodeLoad): string {
  if (!previous || previous.uptime_ms >= node.uptime_ms) return "…";
  return `${Math.round((100 * (node.cpu_ms - previous.cpu_ms)) / (node.uptime_ms - previous.uptime_ms))}%`;
}

function NodeCard({ node, previous }: { node: NodeLoad; previous?: NodeLoad }) {
  const stats: [string, string | number][] = [
    ["Players", node.players],
    ["Spectators", node.spectators],
    ["Bots", node.bots],
    ["Connections", node.connections],
    ["Rooms", node.rooms],
    ["In play", node.games],
    ["Tournaments", node.tournaments],
    ["Writes waiting", node.writes_waiting],
    ["CPU, of a core", formatCpuUsage(node, previous)],
    ["Memory", node.memory_bytes === null ? "–" : `${Math.round(node.memory_bytes / 1e6)} MB`],
  ];
  const title = node.address ? `Load on ${node.address}` : "Load";
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <h2>{title}</h2>
        <span class="hint">
          Version {node.version} · up {formatUptime(node.uptime_ms)}
        </span>
      </div>
      {node.is_store_failing && (
        <p class="problem" role="alert">
          Writing to the database is failing. The server’s log says why.
        </p>
      )}
      {node.records_set_aside > 0 && (
        <p class="problem" role="alert">
          The database keeps rejecting {formatCount(node.records_set_aside, "record")}, now set aside in the
          data directory. The server’s log says why.
        </p>
      )}
      <dl class="figures is-load">
        {stats.map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value.toLocaleString()}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

function RoomRow({ room: { code, name, ruleset, status, players, ...room } }: { room: RoomLoad }) {
  const notes = [
    RULESETS[ruleset].title,
    players.length > PLAYERS_NAMED_MAX ? formatCount(players.length, "player") : players.join(", "),
    room.spectators > 0 && `${room.spectators.toLocaleString()} watching`,
    !room.is_public && "private",
    room.node,
  ];
  return (
    <li>
      <div class="grow">
        <Link to={`/watch/${code}`} class="name">
          {name}
        </Link>
        <span class="hint">{notes.filter(Boolean).join(" · ")}</span>
      </div>
      <span class={status === "playing" ? "tag live" : "tag"}>
        {status === "playing" ? "Playing" : "Waiting"}
      </span>
    </li>
  );
}

/** Polls and shows the load of each node and the busiest rooms. */
export function LoadCards() {
  const [[load, previous], setSamples] = useState<(ServerLoad | undefined)[]>([]);
  const [error, setError] = useState<Error>();
  useEffect(() => {
    const storeSample = (next: ServerLoad) => {
      setSamples(([last]) => [next, last]);
      setError(undefined);
    };
    const poll = () => getWithOptionalAuth<ServerLoad>("admin/load").then(storeSample, setError);
    const timer = setInterval(() => document.hidden || poll(), POLL_INTERVAL_MS);
    poll();
    return () => clearInterval(timer);
  }, []);
  if (error || !load) return <LoadingStatus state={error} />;
  return (
    <>
      {load.nodes.map((node) => (
        <NodeCard
          key={node.address}
          node={node}
          previous={previous?.nodes.find(({ address }) => address === node.address)}
        />
      ))}
      <section class="card" aria-label="Busiest rooms">
        <h2>Busiest rooms</h2>
        {load.rooms.length === 0 && <p class="hint">None is open.</p>}
        <ul class="rows is-long">
          {load.rooms.map((room) => (
            <RoomRow key={room.code} room={room} />
          ))}
        </ul>
      </section>
    </>
  );
}
