import type { FunctionComponent } from "preact";
import { useState } from "preact/hooks";
import { isTouchDevice } from "../../game/touch";
import { getDefaultPreferences } from "../../generated/core";
import { changeSettings, type Preferences } from "../../settings";
import { Dialog } from "../Dialog";
import { Tabs } from "../Tabs";
import { AppearanceFields, SoundFields } from "./AppearanceFields";
import { HandlingFields } from "./HandlingFields";
import { KeyFields } from "./KeyFields";
import { PadFields } from "./PadFields";
import { SettingsPreview } from "./SettingsPreview";
import { TouchFields } from "./TouchFields";

/** A component, and the preferences that "Restore defaults" resets for it. */
type Section = [FunctionComponent, (keyof Preferences)[]];

const KEYS: Section = [KeyFields, ["keys", "sharedKeys"]];
const TOUCH: Section = [TouchFields, []];
const HANDLING: Section = [HandlingFields, ["handling", "dropGuard"]];
const APPEARANCE: Section = [AppearanceFields, ["look", "isCalm"]];
const SOUND: Section = [SoundFields, ["effectsPercent", "musicPercent"]];
const PAD: Section = [PadFields, ["pad"]];

/** The section for this device's primary input is first. */
function getPages(): { title: string; sections: Section[] }[] {
  const isTouch = isTouchDevice.value;
  return [
    { title: "Playing", sections: [isTouch ? TOUCH : KEYS, HANDLING] },
    { title: "Look and sound", sections: [APPEARANCE, SOUND] },
    { title: isTouch ? "Pad and keys" : "Gamepad and touch", sections: [PAD, isTouch ? KEYS : TOUCH] },
  ];
}

export function SettingsDialog({ onClose }: { onClose(): void }) {
  const [pages] = useState(getPages);
  const [title, setTitle] = useState("Playing");
  const sections = pages.find((page) => page.title === title)?.sections ?? [];
  const restoreDefaults = () => {
    const defaults = getDefaultPreferences();
    const names = sections.flatMap(([, preferenceNames]) => preferenceNames);
    changeSettings(Object.fromEntries(names.map((name) => [name, defaults[name]])));
  };
  return (
    <Dialog label="Settings" class="settings" onClose={onClose}>
      <h2 class="unseen">Settings</h2>
      <Tabs
        label="Page"
        value={title}
        choices={pages.map((page) => [page.title, page.title])}
        onChange={setTitle}
      />
      <div class="columns">
        {sections.map(([Fields], index) => (
          <Fields key={`${title} ${index}`} />
        ))}
        <SettingsPreview key="trial" />
      </div>
      <div class="actions">
        <button type="button" class="quiet" onClick={restoreDefaults}>
          Restore defaults
        </button>
        <button type="button" class="primary" onClick={onClose}>
          Done
        </button>
      </div>
    </Dialog>
  );
}
