import type { ComponentChildren } from "preact";

export function Action({
  onClick,
  kind = "",
  children,
}: {
  onClick(): unknown;
  kind?: string;
  children: ComponentChildren;
}) {
  return (
    <button type="button" class={kind} onClick={onClick}>
      {children}
    </button>
  );
}
