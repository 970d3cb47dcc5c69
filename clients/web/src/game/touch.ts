import { signal } from "@preact/signals";
import { loadItem, storeItem } from "../storage";

/** Stored per device, and not synchronized with the account. */
export interface TouchSettings {
  style: "buttons" | "swipes" | "off";
  isLeftHanded: boolean;
}

export const touchSettings = signal<TouchSettings>({
  style: "buttons",
  isLeftHanded: false,
  ...loadItem<Partial<TouchSettings>>("localStorage", "touch"),
});

export function changeTouchSettings(changes: Partial<TouchSettings>): void {
  touchSettings.value = { ...touchSettings.value, ...changes };
  storeItem("localStorage", "touch", touchSettings.value);
}

/** A device with a fine pointer becomes a touch device at its first touch. */
export const isTouchDevice = signal(matchMedia("(pointer: coarse)").matches);

addEventListener("touchstart", () => {
  isTouchDevice.value = true;
});

/** Stops a surface from zooming, scrolling or selecting. iOS needs this as well as `touch-action`. */
export function preventTouchGestures(surface: HTMLElement, signal: AbortSignal): void {
  for (const type of ["touchstart", "touchmove", "touchend", "gesturestart", "contextmenu"])
    surface.addEventListener(type, (event) => event.cancelable && event.preventDefault(), {
      passive: false,
      signal,
    });
}
