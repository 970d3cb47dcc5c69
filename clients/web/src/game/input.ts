// Dispatches keyboard, gamepad and touch input, filtered by the WebAssembly input controller.
import { signal } from "@preact/signals";
import { handlePadButton, pressSource, releaseSource, releaseSources } from "../generated/core";
import type { Key } from "../generated/types";
import { type Bindings, type PadButton, settings } from "../settings";

export interface Controls {
  /** One set for each seat at this keyboard; empty while no board is being played. */
  bindings: Bindings[];
  onKey(time: number, seat: number, key: Key, isDown: boolean): void;
  onReleaseAll(time: number): void;
  /** Keys such as pause and rematch, by code. A seat's binding comes first. */
  commands: Record<string, (() => void) | undefined>;
  /** For a board inside a dialog: the element that has to have the focus. */
  scope?: { current: HTMLElement | null };
}

/** Only the last entry is active, so a board in a dialog overrides the one behind it. */
export const controlStack: { current: Controls }[] = [];
export const boardStack = signal<{ redraw(time: number): void }[]>([]);
/** True if the active controls have a board. */
export const hasSeat = signal(false);
/** The input state of the latest frame. `keys` is a bit mask of the keys that the rules use. */
export const inputState = { keys: 0, slot: 0, cell: 24 };

export function getActiveControls(): Controls | undefined {
  return controlStack[controlStack.length - 1]?.current;
}

/** Simulates up to `time`, so that the drop guard sees an automatic lock since the previous frame. */
function advanceBeforeHardDrop(time: number): void {
  if (settings.peek().dropGuard.afterLock) boardStack.peek().slice(-1)[0]?.redraw(time);
}

export function dispatchPress(time: number, source: string, seat: number, key: Key): void {
  if (key === "hard_drop") advanceBeforeHardDrop(time);
  if (pressSource(time, source, seat, key)) getActiveControls()?.onKey(time, seat, key, true);
}

export function dispatchRelease(time: number, source: string): void {
  const keyEvent = releaseSource(source);
  if (keyEvent) getActiveControls()?.onKey(time, keyEvent.slot, keyEvent.key, false);
}

export function releaseAll(): void {
  releaseSources();
  getActiveControls()?.onReleaseAll(performance.now());
}

export function dispatchPadButton(time: number, pad: number, button: PadButton, isDown: boolean): void {
  const controls = getActiveControls();
  if (!controls) return;
  const { KeyP: pause, KeyR: restart, Space: play } = controls.commands;
  const isPausable = pause && inputState.keys !== 0;
  if (isDown && button === "start") (isPausable ? pause : (restart ?? play))?.();
  if (isDown && button === "select") restart?.();
  if (isDown && settings.peek().pad.hard_drop.includes(button)) advanceBeforeHardDrop(time);
  const keyEvent =
    controls.bindings.length > 0 || !isDown ? handlePadButton(time, pad, button, isDown) : null;
  if (keyEvent) controls.onKey(time, keyEvent.slot, keyEvent.key, keyEvent.is_pressed);
}
