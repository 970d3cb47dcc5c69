import { changeTouchSettings, type TouchSettings, touchSettings } from "../../game/touch";
import { Select, Toggle } from "../fields";

const STYLES: [TouchSettings["style"], string][] = [
  ["buttons", "Buttons"],
  ["swipes", "Swipes"],
  ["off", "Off"],
];

export function TouchFields() {
  const { style, isLeftHanded } = touchSettings.value;
  return (
    <section>
      <h3>Touch</h3>
      <Select
        label="Touch controls"
        value={style}
        choices={STYLES}
        onChange={(selected) => changeTouchSettings({ style: selected })}
      />
      <Toggle
        label="Left-handed"
        value={isLeftHanded}
        onChange={(selected) => changeTouchSettings({ isLeftHanded: selected })}
      />
      <p class="hint">
        With swipes, drag sideways to move and down to soft drop. Tap the {isLeftHanded ? "left" : "right"}{" "}
        half to turn clockwise, and the other half to turn back. Flick down to drop, and up to hold.
      </p>
    </section>
  );
}
