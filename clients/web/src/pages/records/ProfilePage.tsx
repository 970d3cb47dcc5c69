import { account, getWithOptionalAuth } from "../../api/session";
import { LoadingPage, useAsyncValue } from "../../components/loading";
import { PageLayout } from "../../components/PageLayout";
import { RULESETS } from "../../generated/constants";
import type { HeadToHeadRecord, PersonalBest, Profile } from "../../generated/types";
import { formatCount, formatDate, LEADERBOARD_MODE_LABELS } from "../../labels";
import { Link } from "../../router";
import { History } from "./History";
import { getLeaderboardPath } from "./Leaders";
import { formatScore, getMeasure } from "./LeaderTable";
import { RatingCard } from "./RatingCard";

function PersonalBests({ bests }: { bests: PersonalBest[] }) {
  return (
    <section class="card">
      <h2>Personal bests</h2>
      {bests.length === 0 && <p class="hint">No ranked solo game yet.</p>}
      <ul class="rows">
        {bests.map(({ ruleset, mode, row }) => (
          <li key={ruleset + mode}>
            <div class="grow">
              <b>{formatScore(row.score, getMeasure(mode))}</b>
              <span class="hint">
                {RULESETS[ruleset].title} {LEADERBOARD_MODE_LABELS[mode].toLowerCase()} ·{" "}
                <Link to={getLeaderboardPath(ruleset, mode)}>#{row.rank}</Link>
              </span>
            </div>
            <Link to={`/replay/${row.id}`}>Replay</Link>
          </li>
        ))}
      </ul>
    </section>
  );
}

function HeadToHead({ records }: { records: HeadToHeadRecord[] }) {
  return (
    <section class="card">
      <h2>Head to head</h2>
      <ul class="rows">
        {records.map(({ opponent, name, wins, losses, draws }) => (
          <li key={opponent}>
            <span class="grow">
              <span>
                Against{" "}
                <Link to={`/players/${opponent}`} class="name">
                  {name}
                </Link>
              </span>
            </span>
            <span>
              {wins} won · {losses} lost{draws > 0 && ` · ${formatCount(draws, "draw")}`}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function ProfilePage({ id }: { id: string }) {
  const profile = useAsyncValue(id, () => getWithOptionalAuth<Profile>(`players/${id}`));
  if (!profile || profile instanceof Error) return <LoadingPage title="Player" state={profile} />;
  const isSelf = profile.id === account.value?.id;
  return (
    <PageLayout title={profile.name}>
      <main class="page pair">
        <header class="wide masthead">
          <div class="grow">
            <h2>{profile.name}</h2>
            <span class="hint">
              {profile.is_guest ? "A guest" : "Playing"} since {formatDate(profile.joined_at)}
            </span>
          </div>
          {isSelf && (
            <Link to="/account" class={profile.is_guest ? "button primary" : "button"}>
              {profile.is_guest ? "Add a password or sign in" : "Account"}
            </Link>
          )}
        </header>
        <div class="stack">
          {profile.ratings.map((rating) => (
            <RatingCard key={rating.ruleset} rating={rating} />
          ))}
          <PersonalBests bests={profile.bests.filter(({ mode }) => mode !== "ranked")} />
          {profile.rivalries.length > 0 && <HeadToHead records={profile.rivalries} />}
        </div>
        <section class="card">
          <h2>Games</h2>
          <History player={profile.id} />
          {isSelf && <p class="hint">Only you see your challenges and private rooms here.</p>}
        </section>
      </main>
    </PageLayout>
  );
}
