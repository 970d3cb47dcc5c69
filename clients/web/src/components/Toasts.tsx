import { signal } from "@preact/signals";

const TOAST_DURATION_MS = 5000;
const message = signal("");
let timer = 0;

export function showToast(content: unknown): void {
  const text = content instanceof Error ? content.message : String(content);
  message.value = text.charAt(0).toUpperCase() + text.slice(1);
  clearTimeout(timer);
  timer = window.setTimeout(() => {
    message.value = "";
  }, TOAST_DURATION_MS);
}

export function Toasts() {
  return (
    <div class="toasts" role="alert">
      {message.value && <p>{message.value}</p>}
    </div>
  );
}
