import { signal } from "@preact/signals";
import { updatePad } from "../generated/core";
import type { PadButton } from "../settings";
import { dispatchPadButton } from "./input";

/** The Gamepad API has no button events, and polling once per frame would add up to a frame of latency. */
const POLL_INTERVAL_MS = 4;

/** The names of the connected gamepads, or null if the Gamepad API is unavailable. */
export const padNames = signal<string[] | null>([]);
/** If set, it receives button presses instead of the game. */
export const padCapture: { current?: (button: PadButton) => void } = {};

let timer = 0;
/** The browser's gamepad index for each slot. Disconnecting one does not shift the others. */
const slots: (number | undefined)[] = [];

/** Returns null if `getGamepads` is missing or throws, as it may on plain HTTP. */
function getConnectedPads(): Gamepad[] | null {
  try {
    return Array.from(navigator.getGamepads()).filter((pad) => pad !== null);
  } catch {
    return null;
  }
}

function pollGamepads(): void {
  const [time, pads] = [performance.now(), getConnectedPads() ?? []];
  for (const { index } of pads.filter(({ index }) => !slots.includes(index)))
    slots[slots.includes(undefined) ? slots.indexOf(undefined) : slots.length] = index;
  for (const [slot, index] of slots.entries()) {
    // A disconnected gamepad reports every button as released.
    const pad = pads.find((other) => other.index === index);
    if (!pad) slots[slot] = undefined;
    const buttons = pad?.buttons.slice(0, 16).reduce((bits, { pressed }, bit) => bits | (+pressed << bit), 0);
    for (const [button, isDown] of updatePad(slot, buttons ?? 0, pad?.axes[0] ?? 0, pad?.axes[1] ?? 0)) {
      if (isDown && padCapture.current) padCapture.current(button);
      else dispatchPadButton(time, slot, button, isDown);
    }
  }
}

export function refreshGamepads(): void {
  const pads = getConnectedPads();
  padNames.value = pads?.map(({ id }) => id.replace(/\s*\(.*\)$/, "")) ?? null;
  pollGamepads();
  clearInterval(timer);
  if (pads?.length) timer = window.setInterval(pollGamepads, POLL_INTERVAL_MS);
}

addEventListener("gamepadconnected", refreshGamepads);
addEventListener("gamepaddisconnected", refreshGamepads);
