import { useState } from "preact/hooks";
import { getWithOptionalAuth, requestAuthenticated } from "../../api/session";
import { NameField } from "../../components/fields";
import { LoadingPage, useAsyncValue } from "../../components/loading";
import { PageLayout } from "../../components/PageLayout";
import { showToast } from "../../components/Toasts";
import { RULESETS } from "../../generated/constants";
import type { Challenge, CreateRoomResponse, Rules } from "../../generated/types";
import { formatDuration } from "../../labels";
import { navigate } from "../../router";
import { LeaderTable } from "./LeaderTable";

function formatRules(rules: Rules): string {
  const details = [
    RULESETS[rules.ruleset].title,
    `from level ${rules.start_level}`,
    rules.line_goal > 0 && `${rules.line_goal} lines against the clock`,
    rules.time_limit_seconds > 0 && `${formatDuration(rules.time_limit_seconds)} to play`,
  ];
  return details.filter(Boolean).join(" · ");
}

export function ChallengePage({ id }: { id: string }) {
  const [removalCount, setRemovalCount] = useState(0);
  const challenge = useAsyncValue(`${id} ${removalCount}`, () =>
    getWithOptionalAuth<Challenge>(`challenges/${id}`),
  );
  if (!challenge || challenge instanceof Error) return <LoadingPage title="Challenge" state={challenge} />;
  const startChallenge = () =>
    requestAuthenticated<CreateRoomResponse>("POST", "solo", { challenge: id }).then(
      ({ code }) => navigate(`/r/${code}`),
      showToast,
    );
  return (
    <PageLayout title="Challenge">
      <main class="page column">
        <header class="masthead">
          <div class="grow">
            <h2>{challenge.maker ? `${challenge.maker}’s challenge` : "A challenge"}</h2>
            <span class="hint">{formatRules(challenge.rules)}. Everyone gets the same pieces.</span>
          </div>
          <button type="button" class="primary large" onClick={startChallenge}>
            Play
          </button>
        </header>
        <section class="card">
          <div class="card-head">
            <h2>Top scores</h2>
            <NameField />
          </div>
          <LeaderTable
            rows={challenge.leaders}
            measure={challenge.rules.line_goal ? "Time" : "Score"}
            onRemoved={() => setRemovalCount((count) => count + 1)}
          />
        </section>
      </main>
    </PageLayout>
  );
}
