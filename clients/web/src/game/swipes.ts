import type { Key } from "../generated/types";
import { dispatchPress, dispatchRelease, inputState } from "./input";
import { touchSettings } from "./touch";

/** Distances are in board cells, so that the piece moves as far as the pointer. */
const TAP_CELLS_MAX = 0.5;
const SWIPE_CELLS_MIN = 1.5;
const FLICK_CELLS_MIN = 2.5;
const FLICK_MS = 120;
const TAP_MS_MAX = 350;

interface Point {
  x: number;
  y: number;
  time: number;
}

class SwipeTracker {
  private readonly path: Point[];
  private readonly source: string;
  /** The pointer position at the latest horizontal move. */
  private anchor: Point;
  private exceedsTapDistance = false;
  private isDropping = false;

  constructor(event: PointerEvent) {
    this.anchor = { x: event.clientX, y: event.clientY, time: event.timeStamp };
    this.path = [this.anchor];
    this.source = `finger ${event.pointerId}`;
  }

  private tapKey(time: number, key: Key): void {
    dispatchPress(time, `${this.source} tap`, inputState.slot, key);
    dispatchRelease(time, `${this.source} tap`);
  }

  handleMove({ clientX: x, clientY: y, timeStamp: time }: PointerEvent): void {
    const [{ cell }, start, last] = [
      inputState,
      this.path[0] as Point,
      this.path[this.path.length - 1] as Point,
    ];
    this.path.push({ x, y, time });
    this.exceedsTapDistance ||= Math.hypot(x - start.x, y - start.y) > TAP_CELLS_MAX * cell;
    // Ignore horizontal drift during a vertical drag.
    if (Math.abs(y - last.y) > 1.5 * Math.abs(x - last.x))
      this.anchor = { ...this.anchor, x: this.anchor.x + x - last.x };
    while (Math.abs(x - this.anchor.x) >= cell) {
      const direction = Math.sign(x - this.anchor.x);
      this.anchor = { x: this.anchor.x + direction * cell, y, time };
      this.tapKey(time, direction < 0 ? "left" : "right");
    }
    const isDropping = y - this.anchor.y > SWIPE_CELLS_MIN * cell;
    if (isDropping && !this.isDropping) dispatchPress(time, this.source, inputState.slot, "soft_drop");
    if (!isDropping) dispatchRelease(time, this.source);
    this.isDropping = isDropping;
  }

  handleEnd({ type, clientX: x, clientY: y, timeStamp: time }: PointerEvent, centreX: number): void {
    dispatchRelease(time, this.source);
    if (type === "pointercancel") return;
    const [{ cell }, start] = [inputState, this.path[0] as Point];
    // The position `FLICK_MS` ago, or the start of a shorter gesture.
    const previous = this.path.filter((point) => time - point.time >= FLICK_MS).pop() ?? start;
    const isOnThumbSide = x > centreX !== touchSettings.value.isLeftHanded;
    if (!this.exceedsTapDistance && time - start.time < TAP_MS_MAX)
      this.tapKey(time, isOnThumbSide ? "clockwise" : "counter_clockwise");
    else if (y - previous.y > FLICK_CELLS_MIN * cell && y - previous.y > Math.abs(x - previous.x))
      this.tapKey(time, "hard_drop");
    else if (this.anchor.y - y > SWIPE_CELLS_MIN * cell) this.tapKey(time, "hold");
  }
}

/** Drag sideways to move and down to soft drop; tap to turn; flick down to drop and up to hold. */
export function listenForSwipes(surface: HTMLElement, signal: AbortSignal): void {
  const trackers = new Map<number, SwipeTracker>();
  const handleEnd = (event: PointerEvent) => {
    const { left, width } = surface.getBoundingClientRect();
    trackers.get(event.pointerId)?.handleEnd(event, left + width / 2);
    trackers.delete(event.pointerId);
  };
  const handleStart = (event: PointerEvent) =>
    event.pointerType !== "mouse" && trackers.set(event.pointerId, new SwipeTracker(event));
  surface.addEventListener("pointerdown", handleStart, { signal });
  surface.addEventListener("pointermove", (event) => trackers.get(event.pointerId)?.handleMove(event), {
    signal,
  });
  surface.addEventListener("pointerup", handleEnd, { signal });
  surface.addEventListener("pointercancel", handleEnd, { signal });
}
