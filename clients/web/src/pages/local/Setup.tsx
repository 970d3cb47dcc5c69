import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { LocalMatch } from "../../components/LocalMatch";
import { PageLayout } from "../../components/PageLayout";
import { RulesetPicker, RulesFields } from "../../components/RulesFields";
import type { Occupant, Rules, Ruleset } from "../../generated/types";
import { Link } from "../../router";
import { changeSettings } from "../../settings";

interface SetupProps {
  title: string;
  rules: Rules;
  slots: Occupant[];
  onRuleset(ruleset: Ruleset): void;
  onRules(rules: Rules): void;
  /** Additional content for this game mode. */
  cards?: ComponentChildren;
  fields?: ComponentChildren;
  /** Tries to start the game on the server. If it resolves to an error message, the game runs locally. */
  startOnServer?: () => Promise<string | undefined>;
}

/** The setup form of a solo or one-keyboard game, followed by the game. */
export function Setup({ title, rules, slots, onRuleset, onRules, cards, fields, startOnServer }: SetupProps) {
  const [isPlaying, setIsPlaying] = useState(false);
  const [isStarting, setIsStarting] = useState(false);
  const [note, setNote] = useState<string>();
  const startGame = async () => {
    setIsStarting(true);
    const reason = await startOnServer?.();
    setIsStarting(false);
    setNote(reason);
    setIsPlaying(!startOnServer || reason !== undefined);
  };
  if (isPlaying)
    return (
      <LocalMatch
        title={title}
        rules={rules}
        slots={slots}
        backLabel="Change game"
        onBack={() => setIsPlaying(false)}
        note={note && <p>{note}</p>}
      />
    );
  const selectRuleset = (ruleset: Ruleset) => {
    changeSettings({ ruleset });
    onRuleset(ruleset);
  };
  return (
    <PageLayout title={title}>
      <main class={cards ? "page setup" : "page setup is-narrow"}>
        <RulesetPicker value={rules.ruleset} onChange={selectRuleset} />
        {cards}
        <section class="card">
          {fields}
          <RulesFields rules={rules} onChange={onRules} isSolo={slots.length === 1} />
        </section>
        <div class="actions">
          <Link to={`/rules/${rules.ruleset}`} class="button quiet">
            How to play
          </Link>
          <button
            type="button"
            class="primary large"
            disabled={isStarting || slots.every((slot) => slot === "free")}
            onClick={startGame}
          >
            Start
          </button>
        </div>
      </main>
    </PageLayout>
  );
}
