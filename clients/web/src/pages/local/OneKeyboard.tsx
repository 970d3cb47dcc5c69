import { useState } from "preact/hooks";
import { getBotLevels, Select } from "../../components/fields";
import { KeyLegend } from "../../components/KeyLegend";
import { getStandardRules } from "../../constants";
import type { Occupant } from "../../generated/types";
import { type Bindings, settings } from "../../settings";
import { Setup } from "./Setup";

type Choice = "person" | "free" | number;

const toOccupant = (choice: Choice): Occupant => (typeof choice === "number" ? { bot: choice } : choice);

export function OneKeyboard() {
  const [rules, setRules] = useState(() => getStandardRules(settings.value.ruleset, null));
  const [selected, setSelected] = useState<Choice[]>(["person", "free", "person"]);
  const choices: [Choice, string][] = [
    ["person", "Player"],
    ["free", "Free"],
    ...getBotLevels().map((level): [Choice, string] => [level, `Bot, level ${level}`]),
  ];
  const cards = (
    <div class="seats">
      {selected.map((choice, seat) => (
        <section class={choice === "person" ? "card" : "card is-idle"} key={seat}>
          <Select
            label={`Seat ${seat + 1}`}
            value={choice}
            choices={choices}
            onChange={(next) => setSelected(selected.map((old, index) => (index === seat ? next : old)))}
          />
          {typeof choice === "string" && (
            <KeyLegend bindings={settings.value.sharedKeys[seat] as Bindings} rules={rules} />
          )}
        </section>
      ))}
    </div>
  );
  return (
    <Setup
      title="One keyboard"
      rules={rules}
      slots={selected.map(toOccupant)}
      onRuleset={(ruleset) => setRules(getStandardRules(ruleset, null))}
      onRules={setRules}
      cards={cards}
    />
  );
}
