import { padCapture, padNames } from "../../game/gamepads";
import { getPadButtonName } from "../../generated/core";
import { changeSettings, settings } from "../../settings";
import { assignInput, BindingFields } from "./BindingFields";

function captureButton(onInput: (button: string | null) => void): () => void {
  padCapture.current = (button) => onInput(button === "start" || button === "select" ? null : button);
  return () => {
    padCapture.current = undefined;
  };
}

function formatStatus(names: string[] | null): string {
  if (!names)
    return "This browser offers gamepads only to pages served over HTTPS. Keys and touch still work.";
  if (names.length === 0) return "No gamepad yet. Plug one in and press a button.";
  return `Connected: ${names.join(", ")}.`;
}

export function PadFields() {
  const { pad } = settings.value;
  return (
    <section>
      <h3>Gamepad</h3>
      <p class="note" role="status">
        {formatStatus(padNames.value)}
      </p>
      <BindingFields
        bindings={pad}
        noun="button"
        formatName={getPadButtonName}
        capture={captureButton}
        onAssign={(button, action) => changeSettings({ pad: assignInput(pad, button, action) })}
      />
      <p class="hint">
        Start pauses or says ready. At one keyboard, gamepads take the players’ seats in order.
      </p>
    </section>
  );
}
