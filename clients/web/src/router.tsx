import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { prefix } from "./api/site";

const getCurrentPath = () => location.pathname.slice(prefix.length);
export const path = signal(getCurrentPath());

addEventListener("popstate", () => {
  path.value = getCurrentPath();
});

export function navigate(to: string, mode: "push" | "replace" = "push"): void {
  history[`${mode}State`](null, "", prefix + to);
  path.value = getCurrentPath();
  scrollTo(0, 0);
}

interface LinkProps {
  to: string;
  class?: string;
  children: ComponentChildren;
}

export function Link(props: LinkProps) {
  const handleClick = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    navigate(props.to);
  };
  return (
    <a
      href={prefix + props.to}
      class={props.class}
      aria-current={path.value === props.to ? "page" : undefined}
      onClick={handleClick}
    >
      {props.children}
    </a>
  );
}
