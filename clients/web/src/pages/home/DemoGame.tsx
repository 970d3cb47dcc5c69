import { useEffect } from "preact/hooks";
import { Boards } from "../../components/Boards";
import { getConstants, getStandardRules } from "../../constants";
import { useLocalGame } from "../../game/localGame";
import type { Ruleset } from "../../generated/types";

const RESTART_DELAY_MS = 2500;

/** A local game between two bots that demonstrates `ruleset`. */
export function DemoGame({ ruleset }: { ruleset: Ruleset }) {
  const game = useLocalGame({
    rules: getStandardRules(ruleset, null),
    handling: getConstants().handling,
    chairs: [{ bot: 7 }, { bot: 6 }],
  });
  const isOver = game.viewModel.value?.phase === "over";
  useEffect(() => {
    if (!isOver) return;
    const timer = setTimeout(() => game.core.restart(performance.now()), RESTART_DELAY_MS);
    return () => clearTimeout(timer);
  }, [game, isOver]);
  return (
    <div class="exhibition">
      <Boards source={game} label="Two bots playing this ruleset" isSilent />
    </div>
  );
}
