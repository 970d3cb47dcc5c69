// The session of this browser. A guest account is created on the first request that needs one.

import { signal } from "@preact/signals";
import type { Account, SessionResponse } from "../generated/types";
import { changeSettings, createDefaultSettings, settings } from "../settings";
import { loadItem, storeItem } from "../storage";
import { hasErrorCode, type Method, requestJson } from "./http";

export const account = signal(loadItem<Account>("localStorage", "account"));
let token = loadItem<string>("localStorage", "token");
let pendingToken: Promise<string> | undefined;

// Synchronizes the session between tabs.
addEventListener("storage", ({ key }) => {
  if (key === "downstack.token") token = loadItem("localStorage", "token");
  if (key === "downstack.account") account.value = loadItem("localStorage", "account");
});

export function storeAccount(latest: Account | null): void {
  storeItem("localStorage", "account", latest);
  account.value = latest;
  if (latest && latest.name !== settings.peek().name) changeSettings({ name: latest.name });
}

export async function storeSession(session: SessionResponse): Promise<string> {
  const user = await requestJson<Account>("GET", "me", undefined, session.token);
  token = session.token;
  storeItem("localStorage", "token", token);
  storeAccount(user);
  return token;
}

export function clearSession(): void {
  // A registered name cannot be a guest's.
  if (account.peek()?.is_guest === false) changeSettings({ name: createDefaultSettings().name });
  token = null;
  storeItem("localStorage", "token", null);
  storeAccount(null);
}

const createGuest = async (name: string) => storeSession(await requestJson("POST", "sessions", { name }));

/** Concurrent callers share `session`, so that only one guest is created. */
function trackPendingToken(session: Promise<string>): Promise<string> {
  pendingToken = session.finally(() => {
    pendingToken = undefined;
  });
  return pendingToken;
}

export async function getSessionToken(): Promise<string> {
  const retryWithDefaultName = (error: unknown) => {
    if (!hasErrorCode(error, "name_taken") && !hasErrorCode(error, "invalid_setting")) throw error;
    return createGuest(createDefaultSettings().name);
  };
  return (
    token ?? pendingToken ?? trackPendingToken(createGuest(settings.peek().name).catch(retryWithDefaultName))
  );
}

/** Sends an authenticated request. Creates a guest if there is no session or it has expired. */
export async function requestAuthenticated<T>(method: Method, route: string, body?: unknown): Promise<T> {
  const sendAttempt = async () => requestJson<T>(method, route, body, await getSessionToken());
  return sendAttempt().catch((error) => {
    if (!hasErrorCode(error, "unknown_session")) throw error;
    clearSession();
    return sendAttempt();
  });
}

/** Sends a GET request, with the session token if there is one. */
export function getWithOptionalAuth<T>(route: string): Promise<T> {
  return requestJson("GET", route, undefined, token ?? undefined);
}

export async function renameAccount(name: string): Promise<void> {
  if (token || pendingToken) storeAccount(await requestAuthenticated("PATCH", "me", { name }));
  else await trackPendingToken(createGuest(name));
}

/** Refetches the account. On a network error, the stored one is retained. */
export async function refreshAccount(): Promise<void> {
  if (!token) return;
  await getWithOptionalAuth<Account>("me").then(
    storeAccount,
    (error) => hasErrorCode(error, "unknown_session") && clearSession(),
  );
}
