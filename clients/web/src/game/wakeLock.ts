/** Keeps the screen on until the returned function is called. Browsers offer this only over HTTPS. */
export function acquireWakeLock(): () => void {
  let lock: Promise<WakeLockSentinel | null> | undefined;
  // The lock is lost whenever the page is hidden.
  const requestLock = () => {
    if (!document.hidden) lock = navigator.wakeLock?.request("screen").catch(() => null);
  };
  requestLock();
  document.addEventListener("visibilitychange", requestLock);
  return () => {
    document.removeEventListener("visibilitychange", requestLock);
    lock?.then((sentinel) => sentinel?.release());
  };
}
