import { KeyLegend } from "../../components/KeyLegend";
import { PageLayout } from "../../components/PageLayout";
import { RulesetPicker } from "../../components/RulesFields";
import { Table } from "../../components/Table";
import { getStandardRules } from "../../constants";
import { getPauseKeys } from "../../game/localGame";
import { RULESETS } from "../../generated/constants";
import type { Ruleset } from "../../generated/types";
import { navigate } from "../../router";
import { changeSettings, settings } from "../../settings";
import { GUIDES } from "./guides";

export function HowToPlay({ ruleset }: { ruleset: Ruleset }) {
  const [guide, rules] = [GUIDES[ruleset], getStandardRules(ruleset, "marathon")];
  const startPractice = () => {
    changeSettings({ ruleset });
    navigate("/solo");
  };
  return (
    <PageLayout title="How to play" detail={RULESETS[ruleset].title}>
      <main class="page guide">
        <div class="wide">
          <RulesetPicker value={ruleset} onChange={(selected) => navigate(`/rules/${selected}`)} />
        </div>
        <section class="card prose">
          <h2>{RULESETS[ruleset].title}</h2>
          {guide.play.map((paragraph) => (
            <p key={paragraph}>{paragraph}</p>
          ))}
          <h3>In a match</h3>
          <p>{guide.match}</p>
          <button type="button" class="primary" onClick={startPractice}>
            Try it solo
          </button>
        </section>
        <section class="card">
          <h2>Scoring</h2>
          <Table rows={guide.scoring} />
          <p class="hint">{guide.scoringNote}</p>
        </section>
        <section class="card">
          <h2>Keys</h2>
          <KeyLegend
            bindings={settings.value.keys}
            rules={rules}
            extras={[["Pause (solo)", getPauseKeys(rules)]]}
          />
        </section>
      </main>
    </PageLayout>
  );
}
