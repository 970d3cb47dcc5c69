import { useLayoutEffect, useRef } from "preact/hooks";
import { releaseSources } from "../generated/core";
import type { Key } from "../generated/types";
import { refreshGamepads } from "./gamepads";
import {
  type Controls,
  controlStack,
  dispatchPress,
  dispatchRelease,
  getActiveControls,
  hasSeat,
  releaseAll,
} from "./input";

export type { Controls };

/** After Tab navigation, Space and Enter activate the focused button regardless of the bindings. */
let hasTabbed = false;
const capturedCodes = new Set<string>();

function shouldIgnoreEvent(event: KeyboardEvent, { scope, bindings }: Controls): boolean {
  const target = event.target instanceof Element ? event.target : document.body;
  const codes = bindings.flatMap((seat) => Object.values(seat).flat());
  // Control and Alt make a browser shortcut, unless the player has bound them.
  const isBound = (modifier: string) => codes.some((code) => code.startsWith(modifier));
  if (event.metaKey || (event.ctrlKey && !isBound("Control")) || (event.altKey && !isBound("Alt")))
    return true;
  if (scope) return !scope.current?.contains(target);
  const isActivating =
    hasTabbed && ["Space", "Enter"].includes(event.code) && target.closest("a, button, summary");
  return Boolean(isActivating || target.closest("input, select, textarea, dialog, [role=dialog]"));
}

function onKeyDown(event: KeyboardEvent): void {
  hasTabbed ||= event.code === "Tab";
  const controls = getActiveControls();
  if (!controls || shouldIgnoreEvent(event, controls)) return;
  const { bindings, commands } = controls;
  const seat = bindings.findIndex((keys) => Object.values(keys).flat().includes(event.code));
  const key = Object.entries(bindings[seat] ?? {}).find(([, bound]) =>
    bound.includes(event.code),
  )?.[0] as Key;
  const command = commands[event.code];
  if (key || command) event.preventDefault();
  if (event.repeat) return;
  if (key) {
    hasTabbed = false;
    capturedCodes.add(event.code);
    dispatchPress(event.timeStamp, event.code, seat, key);
  } else {
    command?.();
  }
}

function onKeyUp(event: KeyboardEvent): void {
  if (!capturedCodes.delete(event.code)) return;
  event.preventDefault();
  dispatchRelease(event.timeStamp, event.code);
}

addEventListener("keydown", onKeyDown);
addEventListener("keyup", onKeyUp);
addEventListener("blur", () => getActiveControls() && releaseAll());
addEventListener("pointerdown", () => {
  hasTabbed = false;
});

function updateHasSeat(): void {
  hasSeat.value = Boolean(getActiveControls()?.bindings.length);
}

/**
 * Sends key events to `latest` in order, with their event timestamps. Gamepad and touch input use the same
 * callbacks.
 */
export function useKeyboard(latest: Controls): void {
  const controls = useRef(latest);
  controls.current = latest;
  useLayoutEffect(() => {
    if (controls.current.scope) releaseAll();
    controlStack.push(controls);
    refreshGamepads();
    return () => {
      controlStack.splice(controlStack.indexOf(controls), 1);
      releaseSources();
      updateHasSeat();
    };
  }, []);
  useLayoutEffect(updateHasSeat, [latest.bindings.length]);
}
