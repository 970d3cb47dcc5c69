import { useLayoutEffect, useState } from "preact/hooks";
import { useQueue } from "../../api/queue";
import { account, getWithOptionalAuth } from "../../api/session";
import { Countdown } from "../../components/Countdown";
import { NameField } from "../../components/fields";
import { LocalMatch } from "../../components/LocalMatch";
import { useAsyncValue } from "../../components/loading";
import { PageLayout } from "../../components/PageLayout";
import { showToast } from "../../components/Toasts";
import { getConstants, getStandardRules } from "../../constants";
import { RULESETS } from "../../generated/constants";
import { getLeaderboardModes } from "../../generated/core";
import type { Profile, Ruleset } from "../../generated/types";
import { Link } from "../../router";
import { getLeaderboardPath } from "../records/Leaders";

function Offer({
  status,
  deadline,
  onAccept,
  onDecline,
}: {
  status: string;
  deadline: number;
  onAccept(): void;
  onDecline(): void;
}) {
  useLayoutEffect(() => {
    const acceptOnEnter = (event: KeyboardEvent) =>
      event.code === "Enter" && event.target === document.body && onAccept();
    addEventListener("keydown", acceptOnEnter);
    return () => removeEventListener("keydown", acceptOnEnter);
  });
  return (
    <p class="is-urgent">
      <b>{status}</b> Answer within <Countdown deadline={deadline} />
      <button type="button" class="primary" onClick={onAccept}>
        Accept <kbd>Enter</kbd>
      </button>
      <button type="button" class="quiet" onClick={onDecline}>
        Decline
      </button>
    </p>
  );
}

function QueueScreen({ ruleset, onStop }: { ruleset: Ruleset; onStop(): void }) {
  const { viewModel, acceptOffer } = useQueue(ruleset, (reason) => {
    showToast(reason);
    onStop();
  });
  const { status, offer_deadline: deadline } = viewModel;
  return (
    <LocalMatch
      title={deadline !== null ? "Opponent found!" : "Ranked queue"}
      rules={getStandardRules(ruleset, "marathon")}
      slots={["person"]}
      backLabel="Leave the queue"
      onBack={onStop}
      note={
        deadline !== null ? (
          <Offer status={status} deadline={deadline} onAccept={acceptOffer} onDecline={onStop} />
        ) : (
          <p>{status}</p>
        )
      }
    />
  );
}

function RulesetSelection({ onChoose }: { onChoose(ruleset: Ruleset): void }) {
  const userId = account.value?.id;
  const profile = useAsyncValue(userId, async () =>
    userId ? getWithOptionalAuth<Profile>(`players/${userId}`) : undefined,
  );
  const ratings = profile instanceof Error ? [] : (profile?.ratings ?? []);
  const rulesets = getConstants().rulesets.filter((ruleset) =>
    getLeaderboardModes(ruleset).includes("ranked"),
  );
  return (
    <PageLayout title="Ranked">
      <main class="page pair">
        <header class="wide masthead">
          <div class="grow">
            <h2>Play someone at your level</h2>
            <span class="hint">Nothing is rated until you both accept. After that, leaving is a loss.</span>
          </div>
          <NameField />
        </header>
        {rulesets.map((ruleset) => {
          const rating = ratings.find((each) => each.ruleset === ruleset);
          return (
            <section class="card" key={ruleset} aria-label={RULESETS[ruleset].title}>
              <div class="card-head">
                <h2>{RULESETS[ruleset].title}</h2>
                <span class="code">{rating?.rating ?? <span class="hint">Not rated yet</span>}</span>
              </div>
              <p class="hint">{RULESETS[ruleset].summary}</p>
              <div class="actions">
                <Link to={getLeaderboardPath(ruleset, "ranked")} class="button quiet">
                  Ratings
                </Link>
                <button type="button" class="primary" onClick={() => onChoose(ruleset)}>
                  Find an opponent
                </button>
              </div>
            </section>
          );
        })}
      </main>
    </PageLayout>
  );
}

export function Ranked() {
  const [ruleset, setRuleset] = useState<Ruleset>();
  return ruleset ? (
    <QueueScreen ruleset={ruleset} onStop={() => setRuleset(undefined)} />
  ) : (
    <RulesetSelection onChoose={setRuleset} />
  );
}
