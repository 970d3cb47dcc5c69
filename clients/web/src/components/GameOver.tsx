import type { ComponentChildren } from "preact";
import type { PlayerSummary } from "../generated/types";
import { Summaries } from "./Summaries";

interface ResultProps {
  headline: string;
  summaries: PlayerSummary[];
  /** Shown between the headline and the statistics. */
  status?: ComponentChildren;
  /** Beside "Play again". */
  actions: ComponentChildren;
  onRestart(): void;
  children?: ComponentChildren;
}

/** The result overlay of a solo or local game. */
export function GameOver({ headline, summaries, status, actions, onRestart, children }: ResultProps) {
  return (
    <div class="overlay">
      <section class="card result" aria-live="polite">
        <h2>{headline}</h2>
        {status}
        <Summaries summaries={summaries} />
        {children}
        <div class="actions">
          {actions}
          <button type="button" class="primary" onClick={onRestart}>
            Play again <kbd>R</kbd>
          </button>
        </div>
      </section>
    </div>
  );
}
