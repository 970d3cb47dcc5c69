import { signal } from "@preact/signals";
import { requestAuthenticated } from "../../api/session";
import { Select, Toggle } from "../../components/fields";
import { getStandardRules } from "../../constants";
import { SOLO_MODE_LABELS } from "../../generated/constants";
import { findSoloMode, getLeaderboardModes } from "../../generated/core";
import type { CreateRoomResponse, Rules, SoloMode } from "../../generated/types";
import { navigate } from "../../router";
import { changeSettings, settings } from "../../settings";
import { Setup } from "./Setup";

const REQUEST_TIMEOUT_MS = 3000;

// Module-level state, so that it persists while a game is shown.
const selectedRules = signal<Rules | null>(null);
const usesServer = signal(true);

async function startOnServer(rules: Rules): Promise<string | undefined> {
  const timeout = new Promise<never>((_, reject) => {
    setTimeout(() => reject(new Error("The server is not answering.")), REQUEST_TIMEOUT_MS);
  });
  try {
    const { code } = await Promise.race([
      requestAuthenticated<CreateRoomResponse>("POST", "solo", { rules }),
      timeout,
    ]);
    navigate(`/r/${code}`);
  } catch (error) {
    return `${(error as Error).message} This game is unranked.`;
  }
}

export function Solo() {
  const { ruleset } = settings.value;
  const rules =
    selectedRules.value?.ruleset === ruleset ? selectedRules.value : getStandardRules(ruleset, "marathon");
  const setRules = (changed: Rules) => {
    selectedRules.value = changed;
  };
  const mode = rules.line_goal ? "sprint" : rules.time_limit_seconds ? "ultra" : "marathon";
  const chooseMode = (selected: SoloMode) => {
    const { line_goal, time_limit_seconds } = getStandardRules(ruleset, selected);
    setRules({ ...rules, line_goal, time_limit_seconds });
  };
  const modes = SOLO_MODE_LABELS.filter(([name]) => getLeaderboardModes(ruleset).includes(name));
  return (
    <Setup
      title="Solo"
      rules={rules}
      slots={["person"]}
      onRuleset={(selected) => setRules(getStandardRules(selected, "marathon"))}
      onRules={(changed) => {
        changeSettings({ ruleset: changed.ruleset });
        setRules(changed);
      }}
      startOnServer={usesServer.value ? () => startOnServer(rules) : undefined}
      fields={
        <>
          {modes.length > 1 && <Select label="Mode" value={mode} choices={modes} onChange={chooseMode} />}
          <Toggle
            label={
              findSoloMode(rules) ? "Ranked, with a replay" : "Keep a replay (changed rules are unranked)"
            }
            value={usesServer.value}
            onChange={(isOn) => {
              usesServer.value = isOn;
            }}
          />
        </>
      }
    />
  );
}
