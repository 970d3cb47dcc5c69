import { useState } from "preact/hooks";
import type { RoomConnection } from "../../api/roomConnection";
import { BotLevelField, NumberField } from "../../components/fields";
import { RULE_LABELS } from "../../generated/constants";
import { formatTeamName, getRuleOptions } from "../../generated/core";
import type { Handicap, Member, RoomInfo, Rules } from "../../generated/types";
import { settings } from "../../settings";

/** With more members the list may scroll, so it must be focusable. */
const MEMBERS_IN_VIEW = 4;

interface MembersProps {
  connection: RoomConnection;
  room: RoomInfo;
  localMember?: Member;
  isHost: boolean;
}

function formatHandicap({ attack_percent, gravity_percent, start_level }: Handicap): string[] {
  return [
    attack_percent === 100 ? "" : `attack ${attack_percent}%`,
    gravity_percent === 100 ? "" : `gravity ${gravity_percent}%`,
    start_level === null ? "" : `level ${start_level}`,
  ];
}

function HandicapFields({
  handicap,
  rules,
  onChange,
}: {
  handicap: Handicap;
  rules: Rules;
  onChange(handicap: Handicap): void;
}) {
  return (
    <div class="handicap">
      {getRuleOptions(rules.ruleset).map(({ field, allowed }) => {
        if (!(field in handicap) || typeof allowed === "string" || !("range" in allowed)) return null;
        const setValue = (value: number) =>
          onChange({
            ...handicap,
            [field]: field === "start_level" && value === rules.start_level ? null : value,
          });
        const value = handicap[field as keyof Handicap] ?? rules.start_level;
        return (
          <NumberField
            key={field}
            label={RULE_LABELS[field]}
            value={value}
            min={allowed.range[0]}
            max={allowed.range[1]}
            onChange={setValue}
          />
        );
      })}
    </div>
  );
}

function MemberRow({ connection, room, localMember, isHost, member }: MembersProps & { member: Member }) {
  const [showsHandicap, setShowsHandicap] = useState(false);
  const isPlayer = member.role === "player";
  const notes = [
    member.id === localMember?.id && "you",
    member.id === room.host && "host",
    member.bot && "bot",
    ...formatHandicap(member.handicap),
  ];
  const state = !member.connected ? "Away" : !isPlayer ? "Watching" : member.ready ? "Ready" : "Not ready";
  return (
    <li>
      <div class="grow">
        <b>{member.name}</b>
        <span class="hint">{notes.filter(Boolean).join(" · ")}</span>
      </div>
      <div class="row-tools">
        {member.team !== null && (
          <select
            aria-label={`${member.name}’s team`}
            disabled={!isHost && member.id !== localMember?.id}
            value={member.team}
            onChange={(event) =>
              connection.sendOrShowError({
                team: { member: member.id, team: event.currentTarget.selectedIndex },
              })
            }
          >
            {Array.from({ length: room.settings.teams }, (_, team) => (
              <option key={team} value={team}>
                {formatTeamName(team)}
              </option>
            ))}
          </select>
        )}
        {isHost && isPlayer && (
          <button
            type="button"
            class="quiet small"
            aria-expanded={showsHandicap}
            onClick={() => setShowsHandicap(!showsHandicap)}
          >
            Handicap
          </button>
        )}
        {isHost && member.id !== localMember?.id && (
          <button
            type="button"
            class="quiet small"
            aria-label={`Remove ${member.name}`}
            onClick={() => connection.sendOrShowError({ remove: { member: member.id } })}
          >
            Remove
          </button>
        )}
      </div>
      <span class={member.ready ? "tag live" : "tag"}>{state}</span>
      {isHost && isPlayer && showsHandicap && (
        <HandicapFields
          handicap={member.handicap}
          rules={room.settings.rules}
          onChange={(handicap) => connection.sendOrShowError({ handicap: { member: member.id, handicap } })}
        />
      )}
    </li>
  );
}

export function Members(props: MembersProps) {
  const { connection, room, isHost } = props;
  const renderRows = (role: Member["role"]) =>
    room.members
      .filter((member) => member.role === role)
      .map((member) => <MemberRow key={member.id} member={member} {...props} />);
  const freeSeatCount = room.settings.seats - renderRows("player").length;
  return (
    <ul
      class={room.settings.teams ? "rows is-long members has-teams" : "rows is-long members"}
      tabIndex={room.members.length > MEMBERS_IN_VIEW ? 0 : undefined}
    >
      {renderRows("player")}
      {freeSeatCount > 0 && (
        <li class="free-seat">
          <span class="grow hint">
            {freeSeatCount === 1 ? "One seat free" : `${freeSeatCount} seats free`}
          </span>
          {isHost && (
            <div class="row-tools">
              <BotLevelField />
              <button
                type="button"
                onClick={() => connection.sendOrShowError({ add_bot: { level: settings.value.botLevel } })}
              >
                Add bot
              </button>
            </div>
          )}
        </li>
      )}
      {renderRows("spectator")}
    </ul>
  );
}
