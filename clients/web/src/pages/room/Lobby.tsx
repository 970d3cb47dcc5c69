import type { ComponentChildren } from "preact";
import type { RoomConnection } from "../../api/roomConnection";
import { prefix } from "../../api/site";
import { NameField, NumberField, Select, TextField, Toggle } from "../../components/fields";
import { RulesFields } from "../../components/RulesFields";
import { getConstants, getStandardRules } from "../../constants";
import {
  BOT_PACE_RANGE,
  FIRST_TO_RANGE,
  PAUSE_BUDGET_SECONDS_RANGE,
  RULESETS,
  SEAT_COUNT_RANGE,
  TEAM_COUNT_RANGE,
} from "../../generated/constants";
import type { Member, RoomInfo, RoomSettings } from "../../generated/types";
import { Invitation } from "./Invitation";
import { Members } from "./Members";
import { PastGames } from "./PastGames";

/** 0 is a free-for-all. */
const TEAM_COUNTS = Array.from({ length: TEAM_COUNT_RANGE.max + 1 }, (_, count) => count).filter(
  (count) => count === 0 || count >= TEAM_COUNT_RANGE.min,
);

interface LobbyProps {
  connection: RoomConnection;
  room: RoomInfo;
  /** Undefined for a spectator. */
  localMember?: Member;
  onToggleReady?: () => void;
  chat: ComponentChildren;
}

function RoomRules({
  connection,
  room: { settings },
  isHost,
}: {
  connection: RoomConnection;
  room: RoomInfo;
  isHost: boolean;
}) {
  const changeRoomSettings = (changes: Partial<RoomSettings>) =>
    connection.sendOrShowError({ settings: { ...settings, ...changes } });
  const bindField = <Name extends keyof RoomSettings>(name: Name) => ({
    value: settings[name],
    onChange: (value: RoomSettings[Name]) => changeRoomSettings({ [name]: value }),
  });
  const { ruleset } = settings.rules;
  return (
    <section class="card" aria-label="Rules">
      <div class="card-head">
        <h2>Rules</h2>
        <a href={`${prefix}/rules/${ruleset}`} target="_blank" rel="noopener">
          How to play
        </a>
      </div>
      <fieldset disabled={!isHost}>
        <Select
          label="Ruleset"
          value={ruleset}
          choices={getConstants().rulesets.map((name) => [name, RULESETS[name].title])}
          onChange={(selected) => changeRoomSettings({ rules: getStandardRules(selected, null) })}
        />
        <NumberField label="First to" {...FIRST_TO_RANGE} {...bindField("first_to")} />
        <NumberField label="Seats" {...SEAT_COUNT_RANGE} {...bindField("seats")} />
        <Select<number>
          label="Teams"
          choices={TEAM_COUNTS.map((count) => [count, count ? `${count} teams` : "Free-for-all"])}
          {...bindField("teams")}
        />
        <NumberField
          label="Pause allowance, s"
          {...PAUSE_BUDGET_SECONDS_RANGE}
          {...bindField("allowance_seconds")}
        />
        <NumberField label="Bots’ pieces/s, 0 for any" {...BOT_PACE_RANGE} {...bindField("bot_pace")} />
        <TextField label="Room name" {...bindField("name")} />
        <Toggle label="List in public rooms" {...bindField("public")} />
      </fieldset>
      <RulesFields
        rules={settings.rules}
        onChange={(rules) => changeRoomSettings({ rules })}
        isLocked={!isHost}
      />
      {!isHost && <p class="hint">Only the host can change these.</p>}
    </section>
  );
}

export function Lobby({ connection, room, localMember, onToggleReady, chat }: LobbyProps) {
  const isHost = localMember !== undefined && localMember.id === room.host;
  const players = room.members.filter(({ role }) => role === "player");
  const isSeated = localMember?.role === "player";
  const pendingNames =
    players.length < 2
      ? "another player"
      : players.every(({ team }) => team !== null && team === players[0]?.team)
        ? "someone on another team"
        : players
            .filter(({ ready }) => !ready)
            .map(({ name }) => name)
            .join(", ");
  return (
    <main class="page lobby">
      <div class="stack">
        <section class="card" aria-label="Players">
          <h2>Players</h2>
          <Members connection={connection} room={room} localMember={localMember} isHost={isHost} />
          {localMember && <NameField />}
          <div class="actions">
            {localMember && (isSeated || players.length < room.settings.seats) && (
              <button
                type="button"
                class="quiet"
                onClick={() => connection.sendOrShowError({ role: isSeated ? "spectator" : "player" })}
              >
                {isSeated ? "Watch instead" : "Take a seat"}
              </button>
            )}
            {onToggleReady && (
              <button
                type="button"
                class={localMember?.ready ? "large" : "primary large"}
                onClick={onToggleReady}
              >
                {localMember?.ready ? "Not ready" : "Ready"} <kbd>R</kbd>
              </button>
            )}
          </div>
          {(!isSeated || localMember.ready) && pendingNames && (
            <p class="hint awaited">Waiting for {pendingNames}…</p>
          )}
          {room.status === "finished" && <PastGames code={room.code} />}
        </section>
        <Invitation code={room.code} />
      </div>
      <RoomRules connection={connection} room={room} isHost={isHost} />
      <section class="card chat-card">{chat}</section>
    </main>
  );
}
