import { useState } from "preact/hooks";
import { getConstants } from "../constants";
import { CHOICE_LABELS, RULE_LABELS, RULESETS } from "../generated/constants";
import { getRuleOptions, validateRules } from "../generated/core";
import type { RuleOption, Rules, Ruleset } from "../generated/types";
import { changeSettings, type Preset, settings } from "../settings";
import { NumberField, Select, Slider, Toggle } from "./fields";
import { showToast } from "./Toasts";

type Field = RuleOption["field"];

interface RulesProps {
  rules: Rules;
  onChange(rules: Rules): void;
}

const GARBAGE_FIELDS: Field[] = ["attack", "attack_percent", "garbage_delay_ticks", "garbage_cap"];

export function RulesetPicker({ value, onChange }: { value: Ruleset; onChange(ruleset: Ruleset): void }) {
  return (
    <fieldset class="rulesets" aria-label="Ruleset">
      {getConstants().rulesets.map((ruleset) => (
        <button
          type="button"
          key={ruleset}
          data-ruleset={ruleset}
          aria-pressed={ruleset === value}
          onClick={() => onChange(ruleset)}
        >
          <b>{RULESETS[ruleset].title}</b>
          <span>{RULESETS[ruleset].summary}</span>
        </button>
      ))}
    </fieldset>
  );
}

function RuleField({ option: { field, allowed }, rules, onChange }: RulesProps & { option: RuleOption }) {
  const common = {
    label: RULE_LABELS[field],
    onChange: (value: unknown) => onChange({ ...rules, [field]: value }),
  };
  if (allowed === "toggle") return <Toggle {...common} value={rules[field] as boolean} />;
  if ("choice" in allowed) {
    const choices = allowed.choice.map((name): [string, string] => [name, CHOICE_LABELS[name] ?? name]);
    return <Select {...common} value={rules[field] as string} choices={choices} />;
  }
  const Control = field === "speed" ? Slider : NumberField;
  return <Control {...common} value={rules[field] as number} min={allowed.range[0]} max={allowed.range[1]} />;
}

function Presets({ rules, onChange }: RulesProps) {
  const [name, setName] = useState("");
  const { presets } = settings.value;
  const getOtherPresets = (excludedName: string) => presets.filter((preset) => preset.name !== excludedName);
  const savePreset = (event: Event) => {
    event.preventDefault();
    changeSettings({ presets: [...getOtherPresets(name.trim()), { name: name.trim(), rules }] });
    setName("");
  };
  const applyPreset = (preset: Preset) => {
    try {
      validateRules(preset.rules);
      onChange(preset.rules);
    } catch (error) {
      showToast(error);
    }
  };
  return (
    <div class="presets">
      {presets.map((preset) => (
        <span class="chip" key={preset.name}>
          <button type="button" onClick={() => applyPreset(preset)}>
            {preset.name}
          </button>
          <button
            type="button"
            aria-label={`Delete preset ${preset.name}`}
            onClick={() => changeSettings({ presets: getOtherPresets(preset.name) })}
          >
            ×
          </button>
        </span>
      ))}
      <form class="joined" onSubmit={savePreset}>
        <input
          type="text"
          aria-label="Preset name"
          placeholder="Name these rules"
          maxLength={32}
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
        <button type="submit" disabled={!name.trim()}>
          Save preset
        </button>
      </form>
    </div>
  );
}

/** A field for each adjustable rule. All but the primary ones are collapsed. */
export function RulesFields(props: RulesProps & { isSolo?: boolean; isLocked?: boolean }) {
  const options = getRuleOptions(props.rules.ruleset).filter(
    ({ field }) => !props.isSolo || !GARBAGE_FIELDS.includes(field),
  );
  const hasSpeed = options.some(({ field }) => field === "speed");
  const primaryFields: Field[] = [
    hasSpeed ? "speed" : "start_level",
    "attack",
    "colours",
    "hard_drop",
    "casual",
  ];
  const renderFields = (isPrimary: boolean) => (
    <fieldset disabled={props.isLocked}>
      {options
        .filter(({ field }) => primaryFields.includes(field) === isPrimary)
        .map((option) => (
          <RuleField key={option.field} option={option} {...props} />
        ))}
    </fieldset>
  );
  return (
    <>
      {renderFields(true)}
      <details>
        <summary>{props.isLocked ? "More rules" : "More rules and presets"}</summary>
        {renderFields(false)}
        {!props.isLocked && <Presets {...props} />}
      </details>
    </>
  );
}
