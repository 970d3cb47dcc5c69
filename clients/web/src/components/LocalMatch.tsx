import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { useKeyboard } from "../game/keyboard";
import { DEMO_BOT_LEVEL, getPauseKeys, getSoloBindings, useLocalGame } from "../game/localGame";
import { RULESETS } from "../generated/constants";
import type { LocalPlay } from "../generated/core";
import { formatKeyName } from "../generated/core";
import type { Occupant, Rules } from "../generated/types";
import { type Bindings, settings } from "../settings";
import { Boards } from "./Boards";
import { GameOver } from "./GameOver";
import { SoloKeys } from "./KeyLegend";
import { PageLayout } from "./PageLayout";
import { useChallengeLink } from "./useChallengeLink";

interface MatchProps {
  title: string;
  rules: Rules;
  slots: Occupant[];
  /** An existing game to use, such as a replay position. */
  initialGame?: LocalPlay;
  backLabel: string;
  onBack(): void;
  /** Shown above the boards. */
  note?: ComponentChildren;
}

function Keys({ codes }: { codes: (string | undefined)[] }) {
  return <span class="keys">{codes.map((code) => code && <kbd key={code}>{formatKeyName(code)}</kbd>)}</span>;
}

function SeatHint({
  number,
  slot,
  keys,
  rules,
}: {
  number: number;
  slot: Occupant;
  keys: Bindings;
  rules: Rules;
}) {
  if (slot === "free") {
    return (
      <li>
        Free seat: press <Keys codes={[keys.hard_drop[0]]} /> to join
      </li>
    );
  }
  return (
    <li>
      <b>Player {number}</b>{" "}
      <Keys codes={[keys.clockwise[0], keys.left[0], keys.soft_drop[0], keys.right[0]]} />
      {rules.hard_drop && (
        <>
          drop <Keys codes={[keys.hard_drop[0]]} />
        </>
      )}
      {rules.hold && (
        <>
          hold <Keys codes={[keys.hold[0]]} />
        </>
      )}
    </li>
  );
}

/** A solo or one-keyboard game, with its pause and end screens. */
export function LocalMatch({ title, rules, slots, initialGame, backLabel, onBack, note }: MatchProps) {
  const { handling, sharedKeys } = settings.value;
  const game = useLocalGame({ rules, handling, chairs: slots }, initialGame);
  const [viewModel, isSolo] = [game.viewModel.value, slots.length === 1];
  const [isPaused, isOver] = [viewModel?.phase === "paused", viewModel?.phase === "over"];
  const setPaused = (paused: boolean) => game.core.setPaused(performance.now(), paused);
  const restart = () => game.core.restart(performance.now());

  useEffect(() => game.core.setHandling(handling), [game, handling]);
  useLayoutEffect(() => {
    const pauseIfHidden = () => document.hidden && game.core.setPaused(performance.now(), true);
    document.addEventListener("visibilitychange", pauseIfHidden);
    return () => document.removeEventListener("visibilitychange", pauseIfHidden);
  }, [game]);

  const pauseCodes = isSolo ? getPauseKeys(rules) : ["KeyP", "Escape"];
  useKeyboard({
    bindings: isSolo ? [getSoloBindings(rules)] : sharedKeys,
    onKey: (time, seat, key, isDown) => game.core.handleKey(time, seat, key, isDown),
    onReleaseAll: (time) => {
      game.core.releaseKeys(time);
      setPaused(true);
    },
    commands: {
      ...Object.fromEntries(pauseCodes.map((code) => [code, () => setPaused(!isPaused)])),
      // On a shared keyboard, R is easily pressed by accident during play.
      KeyR: isSolo || isOver || isPaused ? restart : undefined,
    },
  });

  const seed = Array.from(game.core.seed(), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const challenge = useChallengeLink(seed, () => ({ pieces: { rules, seed } }));
  const isBotPlaying = typeof viewModel?.chairs[0] === "object";
  const shareButton = isSolo && !initialGame && challenge.button;
  const backButton = (
    <button type="button" class="quiet" onClick={onBack}>
      {backLabel}
    </button>
  );
  const extras = (
    <>
      {!isOver && shareButton}
      {isSolo && !isOver && (
        <button
          type="button"
          class="quiet"
          onClick={() => game.core.setDemoBot(performance.now(), isBotPlaying ? undefined : DEMO_BOT_LEVEL)}
        >
          {isBotPlaying ? "Take over" : "Let the bot play"}
        </button>
      )}
    </>
  );
  const tools = (
    <>
      <span class="on-wide">{extras}</span>
      <button type="button" class="quiet" disabled={isOver} onClick={() => setPaused(!isPaused)}>
        {isPaused ? "Resume" : "Pause"}
      </button>
      <button type="button" class="quiet" onClick={restart}>
        Restart
      </button>
      {backButton}
    </>
  );
  return (
    <PageLayout
      title={title}
      detail={RULESETS[rules.ruleset].title}
      tools={tools}
      isGame
      onOpenSettings={() => setPaused(true)}
    >
      <div class="strip" role="status">
        {note}
        {isPaused && <span class="on-narrow">{extras}</span>}
        {!isOver && challenge.link}
      </div>
      <main class="arena" data-phase={viewModel?.phase}>
        {isSolo && <SoloKeys rules={rules} />}
        <Boards source={game} label="The game" />
        {viewModel?.phase === "over" && (
          <GameOver
            headline={viewModel.headline}
            summaries={viewModel.summaries}
            onRestart={restart}
            actions={
              <>
                {backButton}
                {shareButton}
              </>
            }
          >
            {challenge.link}
          </GameOver>
        )}
      </main>
      {!isSolo && (
        <ul class="seat-hints">
          {viewModel?.chairs.map(
            (slot, index) =>
              typeof slot === "string" && (
                <SeatHint
                  key={index}
                  number={index + 1}
                  slot={slot}
                  keys={sharedKeys[index] as Bindings}
                  rules={rules}
                />
              ),
          )}
          <li>
            pause <Keys codes={["KeyP"]} />
          </li>
        </ul>
      )}
    </PageLayout>
  );
}
