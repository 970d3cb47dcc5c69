import { NumberField, Select, TextField, Toggle } from "../../components/fields";
import { RulesFields } from "../../components/RulesFields";
import { getConstants, getStandardRules } from "../../constants";
import { FIRST_TO_RANGE, RULESETS } from "../../generated/constants";
import type { TournamentFormat, TournamentSettings } from "../../generated/types";
import { FORMATS, type TournamentContext } from "./context";

const LAST_ROUNDS: Record<TournamentFormat, string[]> = {
  single: ["Final", "Semi-finals", "Quarter-finals"],
  double: ["Grand final", "Winners’ and losers’ finals", "Semi-finals"],
  round_robin: ["Last round"],
  swiss: ["Last round"],
};

export function SettingsCard({ page: { settings, status }, runCommand }: TournamentContext) {
  const updateSettings = (changes: Partial<TournamentSettings>) =>
    runCommand({ change_settings: { settings: { ...settings, ...changes } } });
  const bindField = <Name extends keyof TournamentSettings>(name: Name) => ({
    value: settings[name],
    onChange: (value: TournamentSettings[Name]) => updateSettings({ [name]: value }),
  });
  const getFirstTo = (fromEnd: number) => settings.last_rounds_first_to[fromEnd] ?? settings.first_to;
  const setFirstTo = (fromEnd: number, length: number) => {
    const count = Math.max(fromEnd + 1, settings.last_rounds_first_to.length);
    updateSettings({
      last_rounds_first_to: Array.from({ length: count }, (_, index) =>
        index === fromEnd ? length : getFirstTo(index),
      ),
    });
  };
  const hasStarted = status !== "waiting";
  return (
    <section class="card" aria-label="Settings">
      <h2>Settings</h2>
      <TextField label="Name" {...bindField("name")} />
      <fieldset disabled={hasStarted}>
        <Select
          label="Format"
          choices={Object.entries(FORMATS) as [TournamentFormat, string][]}
          {...bindField("format")}
        />
        {settings.format === "double" && (
          <Toggle label="Grand final reset" {...bindField("grand_final_reset")} />
        )}
        {settings.format === "swiss" && (
          <NumberField
            label="Rounds (0 for automatic)"
            min={0}
            max={20}
            value={settings.swiss_rounds ?? 0}
            onChange={(rounds) => updateSettings({ swiss_rounds: rounds || null })}
          />
        )}
        <Select
          label="Ruleset"
          value={settings.rules.ruleset}
          choices={getConstants().rulesets.map((name) => [name, RULESETS[name].title])}
          onChange={(ruleset) => updateSettings({ rules: getStandardRules(ruleset, null) })}
        />
      </fieldset>
      <NumberField label="First to" {...FIRST_TO_RANGE} {...bindField("first_to")} />
      {LAST_ROUNDS[settings.format].map((round, fromEnd) => (
        <NumberField
          key={round}
          label={`${round}: first to`}
          {...FIRST_TO_RANGE}
          value={getFirstTo(fromEnd)}
          onChange={(length) => setFirstTo(fromEnd, length)}
        />
      ))}
      <NumberField label="Time to get ready, s" min={1} max={3600} {...bindField("ready_seconds")} />
      <NumberField label="Broadcast delay, s" min={0} max={600} {...bindField("delay_seconds")} />
      <Toggle label="Anyone with the link can sign up" {...bindField("sign_up")} />
      <Toggle label="List on this server" {...bindField("is_listed")} />
      <RulesFields
        rules={settings.rules}
        onChange={(rules) => updateSettings({ rules })}
        isLocked={hasStarted}
      />
    </section>
  );
}
