import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { formatSentence } from "../labels";

interface FormProps {
  /** Referenced by the `form` attribute of fields outside the element. */
  id?: string;
  /** The button's text. */
  action: string;
  /** The button's class. */
  kind?: string;
  /** Receives the values by field name. Its result or error is shown beside the button. */
  onSubmit(values: Record<string, string>): Promise<string | undefined>;
  children?: ComponentChildren;
}

export function Form({ id, action, kind = "primary", onSubmit, children }: FormProps) {
  const [state, setState] = useState<"busy" | Error | string | undefined>();
  const handleSubmit = (event: Event) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    setState("busy");
    onSubmit(Object.fromEntries(new FormData(form)) as Record<string, string>).then((outcome) => {
      form.reset();
      setState(outcome);
    }, setState);
  };
  return (
    <form id={id} onSubmit={handleSubmit}>
      {children}
      <div class="actions">
        <p class={state instanceof Error ? "grow problem" : "grow hint"} role="status">
          {state !== "busy" && state && formatSentence(state)}
        </p>
        <button type="submit" class={kind} disabled={state === "busy"}>
          {action}
        </button>
      </div>
    </form>
  );
}

export function Input({ label, ...rest }: { label: string } & JSX.IntrinsicElements["input"]) {
  return (
    <label class="field entry">
      <span>{label}</span>
      <input type="text" required {...rest} />
    </label>
  );
}
