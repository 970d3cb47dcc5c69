import { useState } from "preact/hooks";
import { formatKeyName } from "../../generated/core";
import type { Key } from "../../generated/types";
import { changeSettings, settings } from "../../settings";
import { Select, Toggle } from "../fields";
import { assignInput, BindingFields } from "./BindingFields";

const PRIMARY_KEYS = -1;

function captureKey(onInput: (code: string | null) => void): () => void {
  const handleKeyDown = (event: KeyboardEvent) => {
    if (event.code !== "Tab") event.preventDefault();
    event.stopPropagation();
    onInput(event.code === "Escape" || event.code === "Tab" ? null : event.code);
  };
  addEventListener("keydown", handleKeyDown, true);
  return () => removeEventListener("keydown", handleKeyDown, true);
}

export function KeyFields() {
  const [seat, setSeat] = useState(PRIMARY_KEYS);
  const { keys, sharedKeys, showsKeys } = settings.value;
  const assignKey = (code: string, action: Key | null) =>
    changeSettings(
      seat === PRIMARY_KEYS
        ? { keys: assignInput(keys, code, action) }
        : {
            sharedKeys: sharedKeys.map((old, index) =>
              assignInput(old, code, index === seat ? action : null),
            ),
          },
    );
  const seats = sharedKeys.map((_, index): [number, string] => [index, `One keyboard: player ${index + 1}`]);
  return (
    <section>
      <h3>Keys</h3>
      <Select<number>
        label="For"
        value={seat}
        choices={[[PRIMARY_KEYS, "Online and solo"], ...seats]}
        onChange={setSeat}
      />
      <BindingFields
        bindings={sharedKeys[seat] ?? keys}
        noun="key"
        formatName={formatKeyName}
        capture={captureKey}
        onAssign={assignKey}
      />
      <Toggle
        label="Show the keys beside the game"
        value={showsKeys}
        onChange={(shows) => changeSettings({ showsKeys: shows })}
      />
    </section>
  );
}
