import { useState } from "preact/hooks";
import { renameAccount } from "../api/session";
import { getConstants } from "../constants";
import { changeSettings, settings } from "../settings";
import { showToast } from "./Toasts";

interface FieldProps<T> {
  label: string;
  value: T;
  onChange(value: T): void;
}

interface Bounds {
  min: number;
  max: number;
}

/** Retains the typed text across renders, and calls `commit` on blur or Enter. */
function useDraft(value: string, commit: (input: HTMLInputElement) => void) {
  const [draft, setDraft] = useState<string | null>(null);
  return {
    value: draft ?? value,
    onInput: (event: Event) => setDraft((event.currentTarget as HTMLInputElement).value),
    onChange: (event: Event) => {
      commit(event.currentTarget as HTMLInputElement);
      setDraft(null);
    },
  };
}

export function NumberField({ label, value, min, max, onChange }: FieldProps<number> & Bounds) {
  const draft = useDraft(String(value), (input) => {
    if (input.checkValidity()) onChange(input.valueAsNumber);
    else showToast(`${label} must be a whole number from ${min} to ${max}.`);
  });
  return (
    <label class="field">
      <span>{label}</span>
      <input type="number" required min={min} max={max} {...draft} />
    </label>
  );
}

export function TextField({ label, value, max, onChange }: FieldProps<string> & { max?: number }) {
  const draft = useDraft(value, (input) => {
    if (input.value.trim()) onChange(input.value.trim());
    else showToast(`${label} cannot be empty.`);
  });
  return (
    <label class="field">
      <span>{label}</span>
      <input type="text" maxLength={max} autocomplete="off" {...draft} />
    </label>
  );
}

export function Slider({
  label,
  value,
  min,
  max,
  formatValue,
  onChange,
}: FieldProps<number> & Bounds & { formatValue?: (value: number) => string }) {
  const draft = useDraft(String(value), (input) => onChange(input.valueAsNumber));
  const text = formatValue?.(Number(draft.value)) ?? draft.value;
  return (
    <label class="field slider">
      <span>{label}</span>
      <b aria-hidden="true">{text}</b>
      <input type="range" min={min} max={max} aria-valuetext={text} {...draft} />
    </label>
  );
}

export function Toggle({ label, value, onChange }: FieldProps<boolean>) {
  return (
    <label class="field">
      <span>{label}</span>
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
    </label>
  );
}

export function Select<T extends string | number>(props: FieldProps<T> & { choices: [T, string][] }) {
  const selectIndex = (index: number) => props.onChange((props.choices[index] as [T, string])[0]);
  return (
    <label class="field">
      <span>{props.label}</span>
      <select value={props.value} onChange={(event) => selectIndex(event.currentTarget.selectedIndex)}>
        {props.choices.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function getBotLevels(): number[] {
  return Array.from({ length: getConstants().bot_level_max }, (_, index) => index + 1);
}

export function BotLevelField() {
  const choices = getBotLevels().map((level): [number, string] => [level, String(level)]);
  return (
    <Select
      label="Bot level"
      value={settings.value.botLevel}
      choices={choices}
      onChange={(botLevel) => changeSettings({ botLevel })}
    />
  );
}

export function NameField() {
  // Updates optimistically, and reverts if the server rejects the name.
  const changeName = (name: string) => {
    const previous = settings.value.name;
    changeSettings({ name });
    renameAccount(name).catch((error) => {
      changeSettings({ name: previous });
      showToast(error);
    });
  };
  return (
    <TextField
      label="Your name"
      value={settings.value.name}
      max={getConstants().name_chars_max}
      onChange={changeName}
    />
  );
}
