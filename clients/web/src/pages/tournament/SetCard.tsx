import type { SetView } from "../../generated/types";
import { getSetStatusLabel } from "./context";

interface CardProps {
  set: SetView;
  /** The current user's entrant id. */
  userEntrantId?: number | null;
  showsRound?: boolean;
  onOpen?(id: number): void;
}

export function SetCard({ set, userEntrantId, showsRound, onOpen }: CardProps) {
  const hasScore = set.status === "playing" || set.slots.some(({ wins }) => wins > 0);
  const slots = set.slots.map((slot, side) => {
    const outcome = set.status !== "finished" ? "" : set.winner_side === side ? "has-won" : "has-lost";
    return (
      <span
        key={side}
        class={`slot ${outcome} ${userEntrantId && slot.entrant === userEntrantId ? "is-own" : ""}`}
      >
        <small>{slot.seed}</small>
        {slot.name === null ? <i>{slot.placeholder}</i> : <bdi>{slot.name}</bdi>}
        {outcome === "has-won" && <span class="unseen">won</span>}
        <b>{hasScore ? slot.wins : outcome === "has-won" && "✓"}</b>
      </span>
    );
  });
  return (
    <button type="button" class="set-card" data-status={set.status} onClick={() => onOpen?.(set.id)}>
      <span class="caption">
        <span>{showsRound ? `${set.number} · ${set.round_label}` : set.number}</span>
        <em>{getSetStatusLabel(set)}</em>
      </span>
      {slots}
    </button>
  );
}

export function SetGrid({ sets, ...rest }: { sets: SetView[] } & Omit<CardProps, "set">) {
  return (
    <div class="set-grid">
      {sets.map((set) => (
        <SetCard key={set.id} set={set} showsRound {...rest} />
      ))}
    </div>
  );
}
