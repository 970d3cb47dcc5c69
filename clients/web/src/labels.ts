// Formatting specific to the web client. Labels shared with the desktop client are in `generated/constants.ts`.

import { ACTION_LABELS } from "./generated/constants";
import type { Key, LeaderboardMode, Rules } from "./generated/types";

export const LEADERBOARD_MODE_LABELS: Record<LeaderboardMode, string> = {
  marathon: "Marathon",
  sprint: "Sprint",
  ultra: "Ultra",
  ranked: "Ratings",
};

export function getUsableActions(rules?: Rules): Key[] {
  const isAvailable: Partial<Record<Key, boolean>> = rules
    ? { hard_drop: rules.hard_drop, hold: rules.hold, half_turn: rules.kicks === "srs_plus" }
    : {};
  return (Object.keys(ACTION_LABELS) as Key[]).filter((action) => isAvailable[action] !== false);
}

export function formatDuration(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export function formatDate(time: number): string {
  return new Date(time)
    .toLocaleDateString(undefined, { day: "numeric", month: "short", year: "numeric" })
    .replace(/ /g, "\u00a0");
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Capitalizes `error`, because a message that starts with a field name is lower case. */
export function formatSentence(error: Error | string): string {
  return (error instanceof Error ? error.message : error).replace(/^./, (first) => first.toUpperCase());
}
