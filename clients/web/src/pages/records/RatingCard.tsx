import { RULESETS } from "../../generated/constants";
import type { Rating } from "../../generated/types";
import { formatCount } from "../../labels";

function Chart({ ratings }: { ratings: number[] }) {
  const [min, max] = [Math.min(...ratings), Math.max(...ratings)];
  // A single point is duplicated, to draw a horizontal line.
  const line = ratings.length === 1 ? [...ratings, ...ratings] : ratings;
  const getY = (rating: number) => (max === min ? 50 : 92 - (84 * (rating - min)) / (max - min));
  const points = line.map((rating, index) => `${(100 * index) / (line.length - 1)},${getY(rating)}`);
  return (
    <div class="rating-chart">
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={`Rating by set, between ${min} and ${max}`}
      >
        <polygon points={`0,100 ${points.join(" ")} 100,100`} />
        <polyline points={points.join(" ")} />
      </svg>
      <div class="hint" aria-hidden="true">
        <span>{max}</span>
        {min < max && <span>{min}</span>}
      </div>
    </div>
  );
}

export function RatingCard({ rating }: { rating: Rating }) {
  return (
    <section class="card">
      <div class="card-head">
        <h2>{RULESETS[rating.ruleset].title} rating</h2>
        <span class="code">
          {rating.rating}{" "}
          <span class="hint">
            ± {rating.deviation} · {formatCount(rating.sets, "set")}
          </span>
        </span>
      </div>
      <Chart ratings={rating.history.map((point) => point.rating)} />
      {rating.is_provisional && (
        <p class="hint">
          Provisional: this rating joins the leaderboard once it settles, after about five sets.
        </p>
      )}
    </section>
  );
}
