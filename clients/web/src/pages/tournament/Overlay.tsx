import { useLayoutEffect, useState } from "preact/hooks";
import { RoomConnection } from "../../api/roomConnection";
import { useTournament } from "../../api/tournamentFeed";
import { Boards } from "../../components/Boards";
import { Provisional } from "../../components/Provisional";
import { PROVISIONAL_LABEL } from "../../generated/constants";
import type { SetView, TournamentPage } from "../../generated/types";
import { findSetsByIds, getChampionNames, getSetStatusLabel } from "./context";
import { SetGrid } from "./SetCard";
import { StandingsTable } from "./Standings";
import { getRoundLabels, getTreeSize, splitBracketSides, Tree } from "./Tree";
import { type BroadcastSet, useBroadcastSets } from "./useBroadcastSets";

const ROUNDS_SHOWN = 3;
const TREE_ROUND_SETS_MAX = 8;
const STANDINGS_SHOWN_MAX = 12;
/** The maximum size of a bracket in a 1920 × 1080 frame. */
const [TREE_WIDTH_PX, TREE_HEIGHT_PX, TREE_TEXT_PX_MAX] = [1760, 860, 30];

function LiveBoards({ code }: { code: string }) {
  const [connection] = useState(() => new RoomConnection(code, true));
  useLayoutEffect(() => () => connection.close(false), [connection]);
  return (
    <div class="arena" data-phase={connection.viewModel.value?.game?.phase}>
      <Boards source={connection} label="The game" isSilent />
    </div>
  );
}

function Match({ broadcastSet: { set, code }, page }: { broadcastSet: BroadcastSet; page: TournamentPage }) {
  const [left, right] = set.slots;
  const state =
    set.status === "finished"
      ? `${set.winner ?? "Nobody"} wins${page.is_provisional ? " (provisional)" : ""}`
      : set.status === "playing" && !set.is_paused
        ? ""
        : set.is_paused
          ? getSetStatusLabel(set)
          : "Starting soon";
  return (
    <section class="match">
      <header class="scorebar">
        <bdi>{left.name ?? left.placeholder}</bdi>
        <b>{left.wins}</b>
        <span>
          {page.settings.name}
          <small>{state || `${set.round_label} · first to ${set.first_to}`}</small>
        </span>
        <b>{right.wins}</b>
        <bdi>{right.name ?? right.placeholder}</bdi>
      </header>
      {code && <LiveBoards key={code} code={code} />}
    </section>
  );
}

function Matches({ id, page, count }: { id: string; page: TournamentPage; count: number }) {
  const broadcastSets = useBroadcastSets(id, page, count);
  if (broadcastSets.length === 0) return <UpNext page={page} />;
  return (
    <div class={broadcastSets.length > 1 ? "matches are-two" : "matches"}>
      {broadcastSets.map((broadcastSet) => (
        <Match key={broadcastSet.set.id} broadcastSet={broadcastSet} page={page} />
      ))}
    </div>
  );
}

function UpNext({ page }: { page: TournamentPage }) {
  const [champion] = getChampionNames(page);
  return (
    <section class="panel">
      <h1>
        {page.settings.name}{" "}
        <small>{champion ? "Champion" : page.status === "waiting" ? "Starting soon" : "Up next"}</small>
      </h1>
      {champion ? <p class="crowned">{champion}</p> : <SetGrid sets={findSetsByIds(page, page.up_next)} />}
      {champion && page.is_provisional && <Provisional />}
    </section>
  );
}

/** The first few rounds that are neither over nor too large to read. */
function selectVisibleRounds(side: SetView[]): SetView[] {
  const rounds = getRoundLabels(side).map((label) => side.filter((set) => set.round_label === label));
  const isFirstVisibleRound = (round: SetView[], index: number) =>
    index >= rounds.length - ROUNDS_SHOWN ||
    (round.some(({ status }) => status !== "finished") &&
      rounds.slice(index).every(({ length }) => length <= TREE_ROUND_SETS_MAX));
  return rounds.slice(rounds.findIndex(isFirstVisibleRound)).slice(0, ROUNDS_SHOWN).flat();
}

function BracketScene({ page }: { page: TournamentPage }) {
  const sides = page.tie_breaks.length > 0 ? [] : splitBracketSides(page.sets).map(selectVisibleRounds);
  const sizes = sides.map(getTreeSize);
  const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number + 1, 0);
  const [widths, heights] = [sizes.map(({ width }) => width), sizes.map(({ height }) => height)];
  const stackedScale = Math.min(TREE_WIDTH_PX / Math.max(...widths), TREE_HEIGHT_PX / sum(heights));
  const sideBySideScale = Math.min(TREE_WIDTH_PX / sum(widths), TREE_HEIGHT_PX / Math.max(...heights));
  const layout = {
    fontSize: `${Math.min(Math.max(stackedScale, sideBySideScale), TREE_TEXT_PX_MAX)}px`,
    flexDirection: stackedScale > sideBySideScale ? "column" : "row",
  };
  return (
    <section class="panel">
      <h1>
        {page.settings.name} {page.is_provisional && <small>{PROVISIONAL_LABEL}</small>}
      </h1>
      {sides.length === 0 ? (
        <StandingsTable page={page} rows={page.standings.slice(0, STANDINGS_SHOWN_MAX)} />
      ) : (
        <div class="trees" style={layout}>
          {sides.map((side) => (
            <Tree key={side[0]?.section} sets={side} />
          ))}
        </div>
      )}
    </section>
  );
}

/** A transparent 1920 × 1080 stream overlay. It uses only public data. */
export function Overlay({ id }: { id: string }) {
  const page = useTournament(id, false);
  useLayoutEffect(() => {
    document.documentElement.classList.add("is-overlay");
    return () => document.documentElement.classList.remove("is-overlay");
  }, []);
  const scene = new URLSearchParams(location.search).get("scene");
  return (
    <main class="overlay-scene">
      {page instanceof Error ? (
        <p class="panel">{page.message}</p>
      ) : !page ? null : scene === "bracket" ? (
        <BracketScene page={page} />
      ) : scene === "next" ? (
        <UpNext page={page} />
      ) : (
        <Matches id={id} page={page} count={scene === "two" ? 2 : 1} />
      )}
    </main>
  );
}
