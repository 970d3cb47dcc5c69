import type { ComponentChildren } from "preact";
import { Dialog } from "./Dialog";

export function TitledDialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}) {
  return (
    <Dialog label={title} class="sheet" onClose={onClose}>
      <div class="card-head">
        <h2>{title}</h2>
        <button type="button" class="quiet" onClick={onClose}>
          Close
        </button>
      </div>
      {children}
    </Dialog>
  );
}
