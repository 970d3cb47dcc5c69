import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";

const POLL_INTERVAL_MS = 100;

/** Polls `readValue` until `isExpected` accepts its result, and returns that result. Fails after `timeoutMs`. */
export async function waitUntil(description, readValue, isExpected = Boolean, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await readValue();
    if (isExpected(value)) return value;
    if (Date.now() >= deadline)
      assert.fail(
        `timed out after ${timeoutMs} ms waiting for ${description}; last value: ${inspect(value)}`,
      );
    await sleep(POLL_INTERVAL_MS);
  }
}
