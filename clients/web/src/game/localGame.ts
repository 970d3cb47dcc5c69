import { signal } from "@preact/signals";
import { useLayoutEffect, useState } from "preact/hooks";
import { LocalPlay } from "../generated/core";
import type { LocalSetup, LocalViewModel, Rules } from "../generated/types";
import { getUsableActions } from "../labels";
import { type Bindings, settings } from "../settings";
import type { Painter } from "./painter";

/** A competent level that is still slow enough to watch. */
export const DEMO_BOT_LEVEL = 8;

export const generateSeed = () => crypto.getRandomValues(new Uint8Array(32));

export class LocalGame {
  readonly viewModel = signal<LocalViewModel | null>(null);

  constructor(readonly core: LocalPlay) {}

  draw(now: number, painter: Painter): void {
    this.core.draw(now, painter);
    this.viewModel.value = this.core.takeViewModel(now) ?? this.viewModel.peek();
  }
}

/** A game owned by the component: `initialGame`, or a new one from the first `setup`. */
export function useLocalGame(setup: LocalSetup, initialGame?: LocalPlay): LocalGame {
  const [game] = useState(
    () => new LocalGame(initialGame ?? new LocalPlay(performance.now(), setup, generateSeed())),
  );
  useLayoutEffect(() => () => game.core.free(), [game]);
  return game;
}

export function getPauseKeys(rules: Rules): string[] {
  return rules.hard_drop ? ["KeyP", "Escape"] : ["KeyP", "Escape", "Space"];
}

/** Omits the actions that `rules` does not use, so that their keys can pause. */
export function getSoloBindings(rules: Rules): Bindings {
  return Object.fromEntries(
    getUsableActions(rules).map((action) => [action, settings.value.keys[action]]),
  ) as Bindings;
}
