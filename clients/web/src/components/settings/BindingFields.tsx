import { useLayoutEffect, useState } from "preact/hooks";
import { ACTION_LABELS } from "../../generated/constants";
import type { Key } from "../../generated/types";
import { getUsableActions } from "../../labels";
import type { Bindings } from "../../settings";

interface BindingProps {
  bindings: Bindings;
  noun: "key" | "button";
  formatName(input: string): string;
  /** Calls `onInput` with each input, or with null on cancellation, until the returned function is called. */
  capture(onInput: (input: string | null) => void): () => void;
  onAssign(input: string, action: Key | null): void;
}

/** Binds `input` to `action`, or unbinds it if `action` is null. Any previous binding of `input` is removed. */
export function assignInput(bindings: Bindings, input: string, action: Key | null): Bindings {
  const updateEntry = ([key, inputs]: [string, string[]]) => [
    key,
    inputs.filter((other) => other !== input).concat(key === action ? input : []),
  ];
  return Object.fromEntries(Object.entries(bindings).map(updateEntry));
}

export function BindingFields({ bindings, noun, formatName, capture, onAssign }: BindingProps) {
  const [capturingAction, setCapturingAction] = useState<Key | null>(null);
  useLayoutEffect(() => {
    if (!capturingAction) return;
    return capture((input) => {
      if (input) onAssign(input, capturingAction);
      setCapturingAction(null);
    });
  });
  return (
    <>
      {getUsableActions().map((action) => (
        <div class="field" key={action}>
          <span>{ACTION_LABELS[action]}</span>
          <span class="keys">
            {bindings[action].map((input) => (
              <button
                type="button"
                class="key"
                key={input}
                title="Remove"
                aria-label={`Remove ${formatName(input)} from ${ACTION_LABELS[action]}`}
                onClick={() => onAssign(input, null)}
              >
                {formatName(input)}
              </button>
            ))}
            <button
              type="button"
              class="key add"
              aria-label={`Add a ${noun} for ${ACTION_LABELS[action]}`}
              onClick={() => setCapturingAction(capturingAction === action ? null : action)}
            >
              {capturingAction === action ? `Press a ${noun}…` : "+"}
            </button>
          </span>
        </div>
      ))}
      <p class="hint" role="status">
        {capturingAction
          ? `Press a ${noun} for “${ACTION_LABELS[capturingAction]}”.`
          : `Click a ${noun} to remove it.`}
      </p>
    </>
  );
}
