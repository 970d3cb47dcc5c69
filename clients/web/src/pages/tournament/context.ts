// The context and helpers shared by the components of a tournament page.

import type {
  SetView,
  StaffRole,
  TournamentCommand,
  TournamentFormat,
  TournamentMembership,
  TournamentPage,
} from "../../generated/types";

export interface TournamentContext {
  id: string;
  page: TournamentPage;
  /** Undefined if there is no session. */
  you?: TournamentMembership;
  /** Executes `command` immediately. */
  runCommand(command: TournamentCommand): Promise<void>;
  /** Shows the effects of `command`, and executes it on confirmation. */
  previewCommand(command: TournamentCommand): void;
  openSet(id: number): void;
}

const ROLES: StaffRole[] = ["caster", "referee", "organiser"];

export function hasRole({ you }: TournamentContext, role: StaffRole): boolean {
  return Boolean(you?.role && ROLES.indexOf(you.role) >= ROLES.indexOf(role));
}

export function findRoomCode(page: TournamentPage, set: SetView): string | undefined {
  return page.rooms.find((room) => room.set === set.id)?.code;
}

export function findSetsByIds(page: TournamentPage, ids: number[]): SetView[] {
  return ids.flatMap((id) => page.sets.find((set) => set.id === id) ?? []);
}

export function getChampionNames(page: TournamentPage): string[] {
  return page.status === "finished"
    ? page.standings.filter(({ place }) => place === 1).map(({ name }) => name)
    : [];
}

export const FORMATS: Record<TournamentFormat, string> = {
  single: "Single elimination",
  double: "Double elimination",
  round_robin: "Round robin",
  swiss: "Swiss",
};

/** `is_queued` is derived by `markQueuedSets`. */
type MarkedSet = SetView & { is_queued?: boolean };

/** Marks the sets that are ready but have no room: they wait for the server, not for their players. */
export function markQueuedSets(page: TournamentPage): TournamentPage {
  const setsWithRoom = new Set(page.rooms.map(({ set }) => set));
  const markSet = (set: SetView): MarkedSet =>
    set.status === "ready" && !set.needs_referee && !page.is_cancelled && !setsWithRoom.has(set.id)
      ? { ...set, is_queued: true }
      : set;
  return { ...page, sets: page.sets.map(markSet) };
}

export function isQueued(set: MarkedSet): boolean {
  return set.is_queued === true;
}

export const QUEUED_NOTE = "Queued until the server has a free room or bot. Nobody is late.";

export function getSetStatusLabel(set: SetView): string {
  if (set.needs_referee) return "Needs a referee";
  if (set.ending)
    return { played: "", forfeit: "Forfeit", walkover: "Walkover", referee: "By a referee" }[set.ending];
  if (set.is_paused) return "Paused";
  if (set.is_held) return "Held";
  if (isQueued(set)) return "Queued";
  return { waiting: "", ready: "Called", playing: "Live", finished: "" }[set.status];
}
