import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface DialogProps {
  label: string;
  class?: string;
  onClose(): void;
  children: ComponentChildren;
}

const FOCUSABLE = "a[href], button:enabled, input:enabled, select:enabled, summary, [tabindex='0']";

/** A modal dialog. The native <dialog> element requires Safari 15.4. */
export function Dialog({ label, class: className = "", onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [opener, backdrop] = [document.activeElement as HTMLElement | null, dialog.current?.parentElement];
    const siblings = [...(backdrop?.parentElement?.children ?? [])].filter((other) => other !== backdrop);
    for (const other of siblings) other.setAttribute("inert", "");
    dialog.current?.focus();
    return () => {
      for (const other of siblings) other.removeAttribute("inert");
      opener?.focus();
    };
  }, []);
  // Listens on the window, because no element has focus after the focused button is removed.
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.key === "Escape") onClose();
      if (event.key !== "Tab") return;
      const tabStops = [...(dialog.current?.querySelectorAll<HTMLElement>(FOCUSABLE) ?? [])];
      if (event.shiftKey) tabStops.reverse();
      const isLeaving = event.target === tabStops[tabStops.length - 1] || event.target === dialog.current;
      if (!isLeaving) return;
      event.preventDefault();
      tabStops[0]?.focus();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [onClose]);
  return (
    <div class="backdrop">
      <div
        ref={dialog}
        class={`card ${className}`}
        role="dialog"
        aria-modal="true"
        aria-label={label}
        tabIndex={-1}
      >
        {children}
      </div>
    </div>
  );
}
