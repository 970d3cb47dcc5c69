import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { playCue, scheduleMusic } from "../game/audio";
import { boardStack, hasSeat, inputState } from "../game/input";
import { Painter } from "../game/painter";
import { listenForSwipes } from "../game/swipes";
import { isTouchDevice, preventTouchGestures, touchSettings } from "../game/touch";
import { acquireWakeLock } from "../game/wakeLock";
import { MOVEMENT_BUTTONS, ROTATION_BUTTONS, TouchButtons } from "./TouchButtons";

export interface Drawable {
  draw(now: number, painter: Painter): void;
}

interface BoardsProps {
  source: Drawable;
  label: string;
  /** Disables sound, touch controls and the wake lock. */
  isSilent?: boolean;
}

const ALL_KEYS_MASK = 0xff;

/** A canvas that fills its parent and is redrawn on every frame, with its sound and touch controls. */
export function Boards({ source, label, isSilent }: BoardsProps) {
  const surface = useRef<HTMLDivElement>(null);
  const container = useRef<HTMLDivElement>(null);
  const [board] = useState({ redraw(_time: number) {} });
  const [usableKeyMask, setUsableKeyMask] = useState(ALL_KEYS_MASK);
  const isPrimary = () => boardStack.value.slice(-1)[0] === board;

  useLayoutEffect(() => {
    const element = container.current as HTMLDivElement;
    const painter = new Painter(element.firstElementChild as HTMLCanvasElement, {
      isPrimary,
      playCue,
      setInputState(keys, slot, cell) {
        Object.assign(inputState, { keys, slot, cell: cell || inputState.cell });
        if (keys) setUsableKeyMask(keys);
      },
    });
    let size: DOMRectReadOnly = element.getBoundingClientRect();
    const observer = new ResizeObserver(([entry]) => {
      size = entry?.contentRect ?? size;
    });
    observer.observe(element);
    board.redraw = (time) => {
      painter.now = Math.max(time, painter.now);
      painter.fit(size.width, size.height);
      source.draw(painter.now, painter);
    };
    let frame = requestAnimationFrame(function draw(time) {
      frame = requestAnimationFrame(draw);
      board.redraw(time);
      if (isPrimary()) scheduleMusic();
    });
    return () => {
      cancelAnimationFrame(frame);
      observer.disconnect();
    };
  }, [source]);

  useLayoutEffect(() => {
    if (isSilent) return;
    boardStack.value = [...boardStack.value, board];
    const releaseWakeLock = acquireWakeLock();
    return () => {
      boardStack.value = boardStack.value.filter((other) => other !== board);
      inputState.keys = 0;
      releaseWakeLock();
    };
  }, [isSilent]);

  const { style, isLeftHanded } = touchSettings.value;
  const touch = isPrimary() && hasSeat.value && isTouchDevice.value ? style : "off";
  useLayoutEffect(() => {
    const [controller, element] = [new AbortController(), surface.current as HTMLDivElement];
    if (touch !== "off") preventTouchGestures(element, controller.signal);
    if (touch === "swipes") listenForSwipes(element, controller.signal);
    return () => controller.abort();
  }, [touch]);

  const [left, right] = isLeftHanded
    ? [ROTATION_BUTTONS, MOVEMENT_BUTTONS]
    : [MOVEMENT_BUTTONS, ROTATION_BUTTONS];
  return (
    <div class="boards" data-touch={touch} ref={surface}>
      <div class="picture" ref={container}>
        <canvas role="img" aria-label={label} />
      </div>
      {touch === "buttons" && <TouchButtons rows={left} usableKeyMask={usableKeyMask} />}
      {touch === "buttons" && <TouchButtons rows={right} usableKeyMask={usableKeyMask} />}
      {touch === "swipes" && (
        <p class="hint swipe-hint">Drag to move · tap to turn · flick ↓ to drop, ↑ to hold</p>
      )}
    </div>
  );
}
