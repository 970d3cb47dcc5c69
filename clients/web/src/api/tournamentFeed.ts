import { useLayoutEffect, useState } from "preact/hooks";
import type { ApiError, ListChanges, PageChanges, TournamentPage } from "../generated/types";
import { markQueuedSets } from "../pages/tournament/context";
import { requestJson } from "./http";
import { getSessionToken, getWithOptionalAuth } from "./session";
import { openJsonSocket } from "./socket";

const RETRY_DELAY_MS = 2000;

function applyListChanges<T>(list: T[], { length, items }: ListChanges<T>): T[] {
  const next = list.slice(0, length);
  for (const [index, item] of items) next[index] = item;
  return next;
}

function applyPageChanges(page: TournamentPage, changes: PageChanges): TournamentPage {
  return {
    ...changes.rest,
    entrants: applyListChanges(page.entrants, changes.entrants),
    sets: applyListChanges(page.sets, changes.sets),
    standings: applyListChanges(page.standings, changes.standings),
    log: applyListChanges(page.log, changes.log),
  };
}

/** Subscribes to tournament `id`. If `isStaff`, updates bypass the broadcast delay. */
export function useTournament(id: string, isStaff: boolean): TournamentPage | Error | undefined {
  const [state, setState] = useState<TournamentPage | Error>();
  useLayoutEffect(() => {
    let page: TournamentPage | undefined;
    let [isFetching, isOutdated, isUnmounted] = [false, false, false];
    const updatePage = (latest: TournamentPage) => {
      page = latest;
      if (!isUnmounted) setState(markQueuedSets(latest));
    };
    const refetchPage = async () => {
      isOutdated = true;
      if (isFetching) return;
      isFetching = true;
      while (isOutdated && !isUnmounted) {
        isOutdated = false;
        const route = `tournaments/${id}`;
        await (isStaff
          ? getWithOptionalAuth<TournamentPage>(route)
          : requestJson<TournamentPage>("GET", route)
        ).then(updatePage, () => {
          isOutdated = true;
          return new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
        });
      }
      isFetching = false;
    };
    const onMessage = ({
      tournament: changes,
      error,
    }: {
      tournament?: PageChanges | null;
      error?: ApiError;
    }) => {
      if (error) return page || setState(new Error(error.message));
      if (changes && !isFetching && page?.edition === changes.from)
        return updatePage(applyPageChanges(page, changes));
      if (!changes || changes.rest.edition !== page?.edition) refetchPage();
    };
    const socket = openJsonSocket(`tournament=${id}`, {
      getToken: isStaff ? getSessionToken : undefined,
      onMessage,
    });
    return () => {
      isUnmounted = true;
      socket.close();
    };
  }, [id, isStaff]);
  return state;
}
