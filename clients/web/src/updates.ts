import { prefix } from "./api/site";
import { path } from "./router";

const CHECK_INTERVAL_MS = 10 * 60_000;

/** The script's file name contains a hash of the whole client. */
function getScriptUrl(page: Document): string | null | undefined {
  return page.querySelector("script[type=module]")?.getAttribute("src");
}

async function isOutdated(): Promise<boolean> {
  const response = await fetch(`${prefix}/`, { cache: "no-store" }).catch(() => null);
  if (!response?.ok) return false;
  const servedUrl = getScriptUrl(new DOMParser().parseFromString(await response.text(), "text/html"));
  return Boolean(servedUrl) && servedUrl !== getScriptUrl(document);
}

/** Registers the offline cache, and reloads into a newer client when no state would be lost. */
export function startUpdateChecks(): void {
  // Service workers are unavailable on plain HTTP. A new URL for each release updates the cache immediately, whereas
  // the browser may delay its own check for minutes.
  navigator.serviceWorker?.register(`${prefix}/worker.js?for=${getScriptUrl(document)}`).catch(() => {});

  let isReloadDue = false;
  const checkForUpdate = async () => {
    if (document.hidden) return;
    isReloadDue ||= await isOutdated();
    if (isReloadDue && path.peek() === "/" && !document.querySelector("[role=dialog]")) location.reload();
  };
  path.subscribe(() => isReloadDue && location.reload());
  document.addEventListener("visibilitychange", checkForUpdate);
  addEventListener("online", checkForUpdate);
  setInterval(checkForUpdate, CHECK_INTERVAL_MS);
}
