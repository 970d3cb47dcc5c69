import { type Signal, signal } from "@preact/signals";
import { useLayoutEffect, useState } from "preact/hooks";
import { getApiUrl } from "../../api/http";
import { copyToClipboard } from "../../clipboard";
import { Boards } from "../../components/Boards";
import { Select } from "../../components/fields";
import { LocalMatch } from "../../components/LocalMatch";
import { PageLayout } from "../../components/PageLayout";
import { showToast } from "../../components/Toasts";
import { useKeyboard } from "../../game/keyboard";
import type { Painter } from "../../game/painter";
import { RULESETS } from "../../generated/constants";
import type { LocalPlay, OpenReplay } from "../../generated/core";
import type { ReplayCommand, ReplayInfo, ReplayPosition } from "../../generated/types";
import { settings } from "../../settings";
import { formatClock, Timeline } from "./Timeline";

const SPEEDS = [25, 50, 100, 200, 400, 800].map((percent): [number, string] => [
  percent,
  `${percent / 100}×`,
]);

class Playback {
  readonly info: ReplayInfo;
  readonly position: Signal<ReplayPosition>;

  constructor(readonly core: OpenReplay) {
    this.info = core.info();
    this.position = signal(core.position());
  }

  draw(now: number, painter: Painter): void {
    this.core.draw(now, painter);
    if (this.position.peek().is_playing) this.position.value = this.core.position();
  }

  command(command: ReplayCommand): void {
    this.core.command(command);
    this.position.value = this.core.position();
  }
}

function PlaybackControls({ playback }: { playback: Playback }) {
  const [{ info }, position] = [playback, playback.position.value];
  const togglePlaying = () => playback.command({ play: !position.is_playing });
  const [stepBack, stepForward] = [
    () => playback.command("previous_piece"),
    () => playback.command("next_piece"),
  ];
  useKeyboard({
    bindings: [],
    onKey() {},
    onReleaseAll() {},
    commands: { Space: togglePlaying, ArrowLeft: stepBack, ArrowRight: stepForward },
  });
  return (
    <div class="transport">
      <Timeline info={info} position={position} onSeek={(seek) => playback.command({ seek })} />
      <button type="button" class="primary" onClick={togglePlaying}>
        {position.is_playing ? "Pause" : "Play"}
      </button>
      <button type="button" aria-label="Previous piece" onClick={stepBack}>
        ← Piece
      </button>
      <button type="button" aria-label="Next piece" onClick={stepForward}>
        Piece →
      </button>
      <time>
        {formatClock(position.tick)} / {formatClock(info.ticks)}
      </time>
      <Select
        label="Speed"
        value={position.speed_percent}
        choices={SPEEDS}
        onChange={(speed) => playback.command({ speed })}
      />
      <Select
        label="Board"
        value={position.focus}
        choices={info.names.map((name, seat): [number, string] => [seat, name])}
        onChange={(focus) => playback.command({ focus })}
      />
    </div>
  );
}

export function Viewer({ replay, id }: { replay: OpenReplay; id: string }) {
  const [playback] = useState(() => new Playback(replay));
  const [practice, setPractice] = useState<LocalPlay | null>(null);
  useLayoutEffect(() => () => replay.free(), [replay]);
  const { rules, names } = playback.info;
  if (practice) {
    return (
      <LocalMatch
        title="Practice"
        rules={rules}
        slots={["person"]}
        initialGame={practice}
        backLabel="Back to the replay"
        onBack={() => setPractice(null)}
      />
    );
  }

  const pauseAndRun = (action: () => void) => () => {
    try {
      playback.command({ play: false });
      action();
    } catch (error) {
      showToast(error);
    }
  };
  const tools = (
    <>
      <button
        type="button"
        class="quiet"
        onClick={pauseAndRun(() =>
          setPractice(replay.createPracticeGame(performance.now(), settings.value.handling)),
        )}
      >
        Play on from here
      </button>
      <button
        type="button"
        class="quiet"
        onClick={pauseAndRun(() =>
          showToast(copyToClipboard(replay.fumen()) ? "Fumen copied." : replay.fumen()),
        )}
      >
        Copy fumen
      </button>
      {id && (
        <a class="button quiet" href={getApiUrl(`games/${id}/replay`)} download>
          Download
        </a>
      )}
    </>
  );
  return (
    <PageLayout
      title={names.length > 3 ? `${names.length} players` : names.join(" v ")}
      detail={`${RULESETS[rules.ruleset].title} · replay`}
      tools={tools}
      isGame
    >
      <main class="arena">
        <Boards source={playback} label="The replay" />
      </main>
      <PlaybackControls playback={playback} />
    </PageLayout>
  );
}
