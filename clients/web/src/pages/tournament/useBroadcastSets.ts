import { useEffect, useState } from "preact/hooks";
import type { SetView, TournamentPage } from "../../generated/types";
import { loadItem, storeItem } from "../../storage";
import { findSetsByIds } from "./context";

const RESULT_SHOWN_MS = 10_000;

export interface BroadcastSet {
  set: SetView;
  code?: string;
}

/**
 * Up to `count` sets to broadcast: the featured ones, then active ones. A set is retained, across reloads, until
 * `RESULT_SHOWN_MS` after it ends or until a caster features another.
 */
export function useBroadcastSets(id: string, page: TournamentPage, count: number): BroadcastSet[] {
  const key = `air.${id}.${count}`;
  const [, setRefreshedAt] = useState(0);
  const previous = loadItem<{ id: number; code?: string; endedAt?: number }[]>("localStorage", key) ?? [];
  const findPrevious = (set: SetView) => previous.find((each) => each.id === set.id);
  const getEndedAt = (set: SetView) =>
    set.status === "finished" ? (findPrevious(set)?.endedAt ?? Date.now()) : undefined;
  const isShowable = (set: SetView) =>
    set.status !== "finished" || (findPrevious(set) && Date.now() < (getEndedAt(set) ?? 0) + RESULT_SHOWN_MS);

  const retainedSets = findSetsByIds(
    page,
    previous.map((each) => each.id),
  ).filter(({ status }) => status === "playing" || status === "finished");
  const filterByStatus = (expected: string) => page.sets.filter(({ status }) => status === expected);
  const candidates = [
    ...findSetsByIds(page, page.featured),
    ...retainedSets,
    ...filterByStatus("playing"),
    ...filterByStatus("ready"),
  ];
  const visibleSets = [...new Set(candidates.filter(isShowable))].slice(0, count);
  const getPosition = (set: SetView) =>
    page.featured.includes(set.id)
      ? page.featured.indexOf(set.id)
      : previous.findIndex((each) => each.id === set.id);
  if (
    visibleSets.length === 2 &&
    (getPosition(visibleSets[0] as SetView) === 1 || getPosition(visibleSets[1] as SetView) === 0) &&
    !page.featured.includes(visibleSets[0]?.id ?? 0)
  )
    visibleSets.reverse();

  const broadcastSets = visibleSets.map((set) => ({
    set,
    code:
      page.rooms.find((room) => room.set === set.id)?.code ??
      (set.status === "finished" ? findPrevious(set)?.code : undefined),
  }));
  storeItem(
    "localStorage",
    key,
    broadcastSets.map(({ set, code }) => ({ id: set.id, code, endedAt: getEndedAt(set) })),
  );
  useEffect(() => {
    const timer = setInterval(() => setRefreshedAt(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return broadcastSets;
}
