import { useState } from "preact/hooks";
import { account, getWithOptionalAuth } from "../../api/session";
import { LoadingStatus, useAsyncValue } from "../../components/loading";
import { PageLayout } from "../../components/PageLayout";
import { Pager } from "../../components/Pager";
import { Tabs } from "../../components/Tabs";
import { getConstants } from "../../constants";
import { RULESETS } from "../../generated/constants";
import { getLeaderboardModes } from "../../generated/core";
import type { LeaderboardEntry, LeaderboardMode, LeaderboardPeriod, Ruleset } from "../../generated/types";
import { LEADERBOARD_MODE_LABELS } from "../../labels";
import { settings } from "../../settings";
import { getMeasure, LeaderTable } from "./LeaderTable";

interface LeaderboardQuery {
  ruleset: Ruleset;
  mode: LeaderboardMode;
  period: LeaderboardPeriod;
  page: string;
}

export function getLeaderboardPath(ruleset: Ruleset, mode: LeaderboardMode): string {
  return `/leaders?ruleset=${ruleset}&mode=${mode}`;
}

/** Replaces each invalid field of `requested` with its default. */
function normalizeQuery(requested: Partial<Record<keyof LeaderboardQuery, string>>): LeaderboardQuery {
  const ruleset =
    getConstants().rulesets.find((name) => name === requested.ruleset) ?? settings.value.ruleset;
  const mode = getLeaderboardModes(ruleset).find((name) => name === requested.mode) ?? "marathon";
  const period = requested.period === "week" && mode !== "ranked" ? "week" : "all_time";
  return { ruleset, mode, period, page: String(Math.max(1, Math.floor(Number(requested.page)) || 1)) };
}

export function Leaders() {
  const [choice, setChoice] = useState(() =>
    normalizeQuery(Object.fromEntries(new URLSearchParams(location.search))),
  );
  const updateQuery = (changes: Partial<LeaderboardQuery>) => {
    const selected = normalizeQuery({ ...choice, page: "1", ...changes });
    history.replaceState(null, "", `${location.pathname}?${new URLSearchParams({ ...selected })}`);
    setChoice(selected);
  };
  const leaderboard = useAsyncValue(choice, async () => {
    const [query, userId] = [new URLSearchParams({ ...choice }), account.value?.id];
    const rows = await getWithOptionalAuth<LeaderboardEntry[]>(`leaders?${query}`);
    const isShown = !userId || rows.some(({ player }) => player === userId);
    const userRow = isShown
      ? null
      : await getWithOptionalAuth<LeaderboardEntry>(`leaders/${userId}?${query}`).catch(() => null);
    const shown = [...rows, ...(userRow ? [userRow] : [])].sort((a, b) => a.rank - b.rank);
    return { shown, count: rows.length, measure: getMeasure(choice.mode) };
  });
  return (
    <PageLayout title="Leaderboards">
      <main class="page column">
        <Tabs
          label="Ruleset"
          value={choice.ruleset}
          choices={getConstants().rulesets.map((name) => [name, RULESETS[name].title])}
          onChange={(ruleset) => updateQuery({ ruleset })}
        />
        <section class="card">
          <div class="card-head">
            <Tabs
              label="Mode"
              value={choice.mode}
              choices={getLeaderboardModes(choice.ruleset).map((mode) => [
                mode,
                LEADERBOARD_MODE_LABELS[mode],
              ])}
              onChange={(mode) => updateQuery({ mode })}
            />
            {choice.mode !== "ranked" && (
              <Tabs<LeaderboardPeriod>
                label="Period"
                value={choice.period}
                choices={[
                  ["all_time", "All time"],
                  ["week", "This week"],
                ]}
                onChange={(period) => updateQuery({ period })}
              />
            )}
          </div>
          {!leaderboard || leaderboard instanceof Error ? (
            <LoadingStatus state={leaderboard} />
          ) : (
            <>
              <LeaderTable
                rows={leaderboard.shown}
                measure={leaderboard.measure}
                onRemoved={() => setChoice({ ...choice })}
              />
              {leaderboard.measure === "Rating" && (
                <p class="hint">
                  Provisional ratings are not listed. A rating settles after about five sets.
                </p>
              )}
              <Pager
                page={Number(choice.page)}
                rows={leaderboard.count}
                onChange={(page) => updateQuery({ page: String(page) })}
              />
            </>
          )}
        </section>
      </main>
    </PageLayout>
  );
}
