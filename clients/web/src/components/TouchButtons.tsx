import { dispatchPress, dispatchRelease, inputState } from "../game/input";
import { ACTION_LABELS } from "../generated/constants";
import type { Key } from "../generated/types";

/** In the order of the bits of `usableKeyMask`. */
const KEYS: Key[] = [
  "left",
  "right",
  "soft_drop",
  "hard_drop",
  "clockwise",
  "counter_clockwise",
  "half_turn",
  "hold",
];

const ICONS: Record<Key, string> = {
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  soft_drop: "M5 9l7 7 7-7",
  hard_drop: "M6 4l6 5 6-5M6 10l6 5 6-5M5 20h14",
  clockwise: "M19 13a7 7 0 1 1-2.5-6.4L19 9M19 4v5h-5",
  counter_clockwise: "M5 13a7 7 0 1 0 2.5-6.4L5 9M5 4v5h5",
  half_turn: "M6 19v-8a5.5 5.5 0 0 1 11 0v8M13 15l4 4 4-4",
  hold: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
};

const CAPTIONS: Partial<Record<Key, string>> = {
  hold: "Hold",
  soft_drop: "Soft",
  half_turn: "Half",
  hard_drop: "Drop",
};

export const MOVEMENT_BUTTONS: Key[][] = [
  ["hold", "soft_drop"],
  ["left", "right"],
];
export const ROTATION_BUTTONS: Key[][] = [
  ["half_turn", "hard_drop"],
  ["counter_clockwise", "clockwise"],
];

/** The pressed button of each pointer id. */
const pressed = new Map<number, HTMLElement>();

function releaseButton({ pointerId, timeStamp }: PointerEvent): void {
  pressed.get(pointerId)?.classList.remove("is-down");
  pressed.delete(pointerId);
  dispatchRelease(timeStamp, `finger ${pointerId}`);
}

function pressButton(event: PointerEvent, button: HTMLElement): void {
  releaseButton(event);
  pressed.set(event.pointerId, button);
  button.classList.add("is-down");
  dispatchPress(event.timeStamp, `finger ${event.pointerId}`, inputState.slot, button.dataset.key as Key);
}

/** A pointer can slide between left and right without lifting, but not onto other buttons. */
function handlePointerMove(event: PointerEvent): void {
  const isSideways = (button?: HTMLElement | null) => ["left", "right"].includes(button?.dataset.key ?? "");
  const from = pressed.get(event.pointerId);
  const to = document.elementFromPoint(event.clientX, event.clientY)?.closest("button");
  if (to && to !== from && isSideways(from) && isSideways(to)) pressButton(event, to);
}

/** One group of buttons. Those not in `usableKeyMask` are omitted, and the others expand. */
export function TouchButtons({ rows, usableKeyMask }: { rows: Key[][]; usableKeyMask: number }) {
  const renderButton = (key: Key) => (
    <button
      type="button"
      key={key}
      data-key={key}
      tabIndex={-1}
      aria-label={ACTION_LABELS[key]}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        pressButton(event, event.currentTarget);
      }}
    >
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d={ICONS[key]} />
      </svg>
      {CAPTIONS[key]}
    </button>
  );
  return (
    <div
      class="thumb"
      onPointerMove={handlePointerMove}
      onPointerUp={releaseButton}
      onPointerCancel={releaseButton}
    >
      {rows.map((row) => (
        <div key={row[0]}>
          {row.filter((key) => (usableKeyMask >> KEYS.indexOf(key)) & 1).map(renderButton)}
        </div>
      ))}
    </div>
  );
}
