// Storage errors are ignored: if the browser blocks storage, the client works without persistence.

import { prefix } from "./api/site";

type StorageArea = "localStorage" | "sessionStorage";

/** Two servers may share an origin, and so its storage. */
const getFullKey = (key: string) => `downstack${prefix}.${key}`;

export function loadItem<T>(area: StorageArea, key: string): T | null {
  try {
    return JSON.parse(window[area].getItem(getFullKey(key)) ?? "null");
  } catch {
    return null;
  }
}

export function storeItem(area: StorageArea, key: string, value: unknown): void {
  try {
    window[area].setItem(getFullKey(key), JSON.stringify(value));
  } catch {}
}
