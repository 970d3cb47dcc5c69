// Synchronizes a registered player's settings between devices.

import { computed, effect } from "@preact/signals";
import { changeSettings, loadSettings, type Settings, settings } from "../settings";
import { loadItem, storeItem } from "../storage";
import { account, requestAuthenticated } from "./session";

const SAVE_DEBOUNCE_MS = 500;

/** The settings as last synchronized with the server. */
interface SyncState {
  player: number;
  text: string;
}

function getSyncedSettings(): Omit<Settings, "name"> {
  const { name: _, ...rest } = settings.value;
  return rest;
}

const loadSyncState = () => loadItem<SyncState>("localStorage", "agreed");
const storeSyncState = (player: number, text: string) =>
  storeItem("localStorage", "agreed", { player, text });

async function uploadSettings(player: number): Promise<void> {
  const latest = getSyncedSettings();
  if (JSON.stringify(latest) === loadSyncState()?.text) return;
  await requestAuthenticated("PUT", "me/settings", latest);
  storeSyncState(player, JSON.stringify(latest));
}

async function reconcileSettings(player: number): Promise<void> {
  const saved = await requestAuthenticated<Partial<Settings>>("GET", "me/settings");
  const hasUnsaved =
    loadSyncState()?.player === player && loadSyncState()?.text !== JSON.stringify(getSyncedSettings());
  if (hasUnsaved) return uploadSettings(player);
  const isFirstDevice = Object.keys(saved).length === 0;
  changeSettings(saved);
  loadSettings();
  storeSyncState(player, isFirstDevice ? "" : JSON.stringify(getSyncedSettings()));
  return uploadSettings(player);
}

/** A failed request is retried on the next change or page load. */
export function syncSettings(): void {
  const registered = computed(() => (account.value?.is_guest === false ? account.value.id : null));
  effect(() => {
    if (registered.value !== null) reconcileSettings(registered.value).catch(() => {});
  });
  effect(() => {
    getSyncedSettings();
    const player = registered.peek();
    if (player === null || loadSyncState()?.player !== player) return;
    const timer = setTimeout(
      () => registered.peek() === player && uploadSettings(player).catch(() => {}),
      SAVE_DEBOUNCE_MS,
    );
    return () => clearTimeout(timer);
  });
}
