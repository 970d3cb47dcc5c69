import { account, requestAuthenticated } from "../../api/session";
import { showToast } from "../../components/Toasts";
import type { LeaderboardEntry, LeaderboardMode } from "../../generated/types";
import { formatDate, formatDuration } from "../../labels";
import { Link } from "../../router";

export type Measure = "Score" | "Time" | "Rating";

export function getMeasure(mode: LeaderboardMode): Measure {
  return mode === "sprint" ? "Time" : mode === "ranked" ? "Rating" : "Score";
}

export function formatScore(score: number, measure: Measure): string {
  if (measure !== "Time") return score.toLocaleString("en", { useGrouping: measure === "Score" });
  return `${formatDuration(Math.floor(score / 1000))}.${String(Math.floor(score / 10) % 100).padStart(2, "0")}`;
}

interface LeaderTableProps {
  rows: LeaderboardEntry[];
  measure: Measure;
  /** Called after an admin has removed a score. */
  onRemoved(): void;
}

export function LeaderTable({ rows, measure, onRemoved }: LeaderTableProps) {
  const canRemove = account.value?.is_admin && measure !== "Rating";
  const removeScore = ({ id, username, score }: LeaderboardEntry) =>
    confirm(
      `Remove ${username}’s ${formatScore(score, measure)} from every leaderboard? This cannot be undone.`,
    ) && requestAuthenticated("DELETE", `admin/scores/${id}`).then(onRemoved, showToast);
  if (rows.length === 0)
    return <p class="hint empty">Nobody yet. The first place is yours for the taking.</p>;
  return (
    <table class="listing">
      <thead>
        <tr>
          <th scope="col">#</th>
          <th scope="col" class="main">
            Player
          </th>
          <th scope="col">{measure}</th>
          <th scope="col" class="minor">
            When
          </th>
          <th scope="col">
            <span class="unseen">Replay</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.player} class={row.player === account.value?.id ? "is-own" : ""}>
            <td class="hint">{row.rank}</td>
            <th scope="row" class="main">
              <Link to={`/players/${row.player}`} class="name">
                {row.username}
              </Link>
              {row.is_guest && <span class="tag">guest</span>}
            </th>
            <td>
              <b>{formatScore(row.score, measure)}</b>
            </td>
            <td class="hint minor">{formatDate(row.achieved_at)}</td>
            <td>
              {row.id && <Link to={`/replay/${row.id}`}>Replay</Link>}
              {canRemove && row.id && (
                <button
                  type="button"
                  class="quiet small"
                  aria-label={`Remove ${row.username}’s score`}
                  onClick={() => removeScore(row)}
                >
                  Remove
                </button>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
