import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { useKeyboard } from "../../game/keyboard";
import { isTouchDevice } from "../../game/touch";
import { LocalPlay } from "../../generated/core";
import { settings } from "../../settings";
import { Boards } from "../Boards";

/** A playable board for previewing the settings. */
export function SettingsPreview() {
  const { handling, keys } = settings.value;
  const scope = useRef<HTMLDivElement>(null);
  const game = useMemo(
    () => LocalPlay.createPreview(performance.now(), handling, crypto.getRandomValues(new Uint8Array(32))),
    [handling],
  );
  useLayoutEffect(() => () => game.free(), [game]);
  useKeyboard({
    bindings: [keys],
    onKey: (time, _, key, isDown) => game.handleKey(time, 0, key, isDown),
    onReleaseAll: (time) => game.releaseKeys(time),
    commands: {},
    scope,
  });
  return (
    <section class="trial">
      <h3>Try it</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the game's keys while it has the focus */}
      <div ref={scope} role="application" aria-label="A board to try your settings on" tabIndex={0}>
        <Boards source={game} label="The trial board" />
      </div>
      {!isTouchDevice.value && <p class="hint">Click the board, or tab to it, and play.</p>}
    </section>
  );
}
