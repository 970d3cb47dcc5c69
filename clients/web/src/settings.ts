import { effect, signal } from "@preact/signals";
import {
  applyPreferences,
  getDefaultPreferences,
  getThemeColours,
  validatePreferences,
} from "./generated/core";
import type { Handling, Key, Rules, Ruleset } from "./generated/types";
import { loadItem, storeItem } from "./storage";

/** Keys are named by their physical position, as in `KeyboardEvent.code`. */
export type Bindings = Record<Key, string[]>;
/** A gamepad button, named by its position. */
export type PadButton = string;

/** The settings that the WebAssembly module uses and has defaults for. */
export interface Preferences {
  handling: Handling;
  keys: Bindings;
  /** For three players on one keyboard, from left to right. */
  sharedKeys: Bindings[];
  pad: Bindings;
  dropGuard: { afterLock: boolean; bounce: boolean };
  look: {
    theme: "classic" | "neon" | "retro";
    palette: "standard" | "red_green" | "blue_yellow";
    patterns: "never" | "where_colour_scores" | "always";
  };
  isCalm: boolean;
  effectsPercent: number;
  musicPercent: number;
}

export interface Preset {
  name: string;
  rules: Rules;
}

export interface Settings extends Preferences {
  name: string;
  showsKeys: boolean;
  botLevel: number;
  ruleset: Ruleset;
  presets: Preset[];
}

export function createDefaultSettings(): Settings {
  return {
    ...getDefaultPreferences(),
    name: `Guest ${Math.floor(100 + Math.random() * 300)}`,
    showsKeys: true,
    botLevel: 2,
    ruleset: "modern",
    presets: [],
  };
}

/** Initialized by `loadSettings`, after the WebAssembly module has loaded. */
export const settings = signal({} as Settings);

/** Resets each invalid preference in `changes`, which may come from another version or device. */
function sanitizeSettings(changes: Partial<Settings>): Partial<Settings> {
  const defaults = getDefaultPreferences();
  const sanitizeEntry = (name: keyof Preferences) => {
    try {
      return [name, validatePreferences({ [name]: changes[name] })[name]];
    } catch {
      return [name, defaults[name]];
    }
  };
  const names = (Object.keys(defaults) as (keyof Preferences)[]).filter((name) => name in changes);
  return { ...changes, ...Object.fromEntries(names.map(sanitizeEntry)) };
}

export function getCssColours(theme: Preferences["look"]["theme"]): Record<string, string> {
  const formatHex = (rgb: number) => `#${rgb.toString(16).padStart(6, "0")}`;
  return Object.fromEntries(getThemeColours(theme).map(([name, rgb]) => [`--${name}`, formatHex(rgb)]));
}

function applySettings(): void {
  const [{ look, isCalm }, root] = [settings.value, document.documentElement];
  applyPreferences(settings.value);
  root.dataset.theme = look.theme;
  root.classList.toggle("is-calm", isCalm);
  const colours = getCssColours(look.theme);
  for (const [name, colour] of Object.entries(colours)) root.style.setProperty(name, colour);
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", colours["--ground"] as string);
}

let stopApplying: (() => void) | undefined;

export function loadSettings(): void {
  const stored = loadItem<Partial<Settings>>("localStorage", "settings");
  settings.value = { ...createDefaultSettings(), ...sanitizeSettings({ ...stored }) };
  if (!stored) changeSettings({});
  stopApplying?.();
  stopApplying = effect(applySettings);
}

/** Merges into the stored value, so that one tab does not overwrite another's changes. */
export function changeSettings(requested: Partial<Settings>): void {
  const changes = sanitizeSettings(requested);
  settings.value = { ...settings.value, ...changes };
  storeItem("localStorage", "settings", {
    ...settings.value,
    ...loadItem<object>("localStorage", "settings"),
    ...changes,
  });
}
