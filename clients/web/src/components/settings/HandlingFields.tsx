import {
  ARR_RANGE,
  DAS_RANGE,
  DCD_RANGE,
  INSTANT_SOFT_DROP,
  SOFT_DROP_RANGE,
} from "../../generated/constants";
import type { Handling } from "../../generated/types";
import { changeSettings, settings } from "../../settings";
import { Slider, Toggle } from "../fields";

const formatTicks = (count: number) =>
  `${count} ${count === 1 ? "tick" : "ticks"} · ${Math.round((count * 1000) / 60)} ms`;

export function HandlingFields() {
  const { handling, dropGuard } = settings.value;
  const bindGuard = (name: keyof typeof dropGuard) => ({
    value: dropGuard[name],
    onChange: (value: boolean) => changeSettings({ dropGuard: { ...dropGuard, [name]: value } }),
  });
  const bindField = <Name extends keyof Handling>(name: Name) => ({
    value: handling[name],
    onChange: (value: Handling[Name]) => changeSettings({ handling: { ...handling, [name]: value } }),
  });
  return (
    <section>
      <h3>Handling</h3>
      <Slider
        label="Delay before repeat (DAS)"
        {...DAS_RANGE}
        formatValue={formatTicks}
        {...bindField("das")}
      />
      <Slider
        label="Repeat every (ARR)"
        {...ARR_RANGE}
        formatValue={(arr) => (arr ? formatTicks(arr) : "Instant")}
        {...bindField("arr")}
      />
      <Slider
        label="Soft drop speed"
        {...SOFT_DROP_RANGE}
        formatValue={(factor) => (factor === INSTANT_SOFT_DROP ? "Instant" : `${factor}×`)}
        value={handling.soft_drop ?? INSTANT_SOFT_DROP}
        onChange={(factor) => bindField("soft_drop").onChange(factor === INSTANT_SOFT_DROP ? null : factor)}
      />
      <Slider
        label="Repeat cut at a wall (DCD)"
        {...DCD_RANGE}
        formatValue={formatTicks}
        {...bindField("dcd")}
      />
      <Toggle label="Keep repeating after a tap the other way" {...bindField("keep_charge")} />
      <Toggle label="A held turn key turns the next piece" {...bindField("initial_turn")} />
      <Toggle label="A held hold key holds the next piece" {...bindField("initial_hold")} />
      <Toggle label="Ignore a drop just after a piece locks by itself" {...bindGuard("afterLock")} />
      <Toggle label="Ignore a drop key that bounces" {...bindGuard("bounce")} />
      <p class="hint">Handling applies from your next game. Classic keeps the console’s timing.</p>
    </section>
  );
}
