// Generated from the Rust sources by clients/web/build.
import type { SoloMode, Targeting } from "./types";
export const RULESETS = {
  "modern": {"summary":"Hold, spins and combos","title":"Modern"},
  "classic": {"summary":"The 1989 console rules","title":"Classic"},
  "cascade": {"summary":"Groups fall and chain","title":"Cascade"},
  "colourful": {"summary":"Colour runs and stars","title":"Colourful"},
  "nightmare": {"summary":"One-colour rows only","title":"Nightmare"},
  "arcade": {"summary":"Plain and quick","title":"Arcade"},
};
export const ACTION_LABELS = {
  "left": "Move left",
  "right": "Move right",
  "soft_drop": "Soft drop",
  "hard_drop": "Hard drop",
  "clockwise": "Turn clockwise",
  "counter_clockwise": "Turn counter-clockwise",
  "half_turn": "Half turn",
  "hold": "Hold",
};
export const RULE_LABELS = {
  "start_level": "Start level",
  "speed": "Speed",
  "gravity": "Speed rises with",
  "gravity_percent": "Gravity, %",
  "kicks": "Rotation",
  "previews": "Previews",
  "hold": "Hold",
  "ghost": "Ghost piece",
  "hard_drop": "Drop key",
  "lock_delay_ticks": "Lock delay, ticks",
  "attack": "Garbage",
  "attack_percent": "Attack, %",
  "garbage_delay_ticks": "Garbage delay, ticks",
  "garbage_cap": "Most rows rising at once",
  "casual": "Casual scoring",
  "colours": "Colours and stars",
  "line_goal": "Line goal (0 for none)",
  "time_limit_seconds": "Time limit, s (0 for none)",
};
export const CHOICE_LABELS: Record<string, string> = {
  "timed": "Time",
  "levels": "Level",
  "srs": "SRS",
  "srs_plus": "SRS+",
  "guideline": "Guideline",
  "multiplier": "Multiplier",
  "plain": "On",
  "grey_rows": "On",
  "none": "Off",
};
export const UNRANKED_LABELS = {
  "changed_rules": "Unranked: the rules were changed",
  "known_pieces": "Unranked: a friend has started your challenge",
  "long_pause": "Unranked: paused for over 60 seconds",
  "bot": "Unranked: played by a bot",
  "too_fast": "Unranked: pieces were placed faster than a person can",
  "removed": "Unranked: an admin removed the score",
  "no_play": "No real play: the leaver loses rating, and the winner gains none",
};
export const SOLO_MODE_LABELS: [SoloMode, string][] = [["marathon","Marathon"],["sprint","Sprint: 40 lines"],["ultra","Ultra: two minutes"]];
export const TARGETING_LABELS: [Targeting, string][] = [["random","Random"],["attackers","Attackers"],["nearest_to_losing","Nearest to losing"]];
export const PROVISIONAL_LABEL = "Provisional: not saved yet";
export const DAS_RANGE = { min: 1, max: 20 };
export const ARR_RANGE = { min: 0, max: 5 };
export const DCD_RANGE = { min: 0, max: 20 };
export const SOFT_DROP_RANGE = { min: 5, max: 41 };
export const VOLUME_RANGE = { min: 0, max: 100 };
export const FIRST_TO_RANGE = { min: 1, max: 99 };
export const SEAT_COUNT_RANGE = { min: 2, max: 100 };
export const TEAM_COUNT_RANGE = { min: 2, max: 4 };
export const PAUSE_BUDGET_SECONDS_RANGE = { min: 0, max: 600 };
export const BOT_PACE_RANGE = { min: 0, max: 20 };
export const INSTANT_SOFT_DROP = 41;
export const WATCH_CODE_LENGTH = 18;
export const CONNECT_TIMEOUT_MS = 4000;
export const IDLE_TIMEOUT_MS = 10000;
