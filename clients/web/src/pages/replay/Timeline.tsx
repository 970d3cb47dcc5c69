import type { ReplayInfo, ReplayPosition } from "../../generated/types";
import { formatDuration } from "../../labels";

export function formatClock(ticks: number): string {
  return formatDuration(Math.floor(ticks / 60));
}

/** A chart of the game that is also the seek slider. */
export function Timeline({
  info,
  position,
  onSeek,
}: {
  info: ReplayInfo;
  position: ReplayPosition;
  onSeek(tick: number): void;
}) {
  const maxTotal = Math.max(1, ...info.chart.map((totals) => totals[totals.length - 1] ?? 0));
  const formatPoints = (totals: number[]) =>
    totals
      .map((total, index) => `${(100 * index) / (totals.length - 1)},${98 - (94 * total) / maxTotal}`)
      .join(" ");
  const playhead = (100 * position.tick) / info.ticks;
  return (
    <div class="timeline">
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={`${info.chart_label} over time`}
      >
        {info.chart.map((totals, seat) => (
          <polyline
            key={seat}
            class={seat === position.focus ? "is-focus" : ""}
            points={formatPoints(totals)}
          />
        ))}
        <line x1={playhead} x2={playhead} y1="0" y2="100" />
      </svg>
      <span class="hint">
        {info.chart_label} over time, up to {maxTotal.toLocaleString()}
      </span>
      <input
        type="range"
        aria-label="Position"
        aria-valuetext={formatClock(position.tick)}
        min="0"
        max={info.ticks}
        value={position.tick}
        onInput={(event) => onSeek(event.currentTarget.valueAsNumber)}
        onPointerUp={(event) => event.currentTarget.blur()}
      />
    </div>
  );
}
