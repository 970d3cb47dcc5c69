// Plays synthesized clips. There is no sound without Web Audio, or before the first user gesture.
import { getAudioConfig, playMusic, renderCue } from "../generated/core";
import { settings } from "../settings";

class Bus {
  readonly volume: GainNode;

  constructor(
    private readonly context: AudioContext,
    output: AudioNode,
  ) {
    this.volume = context.createGain();
    this.volume.connect(output);
  }

  clip(samples: Float32Array): AudioBuffer {
    const buffer = this.context.createBuffer(1, samples.length, getAudioConfig().sample_rate);
    buffer.getChannelData(0).set(samples);
    return buffer;
  }

  start(buffer: AudioBuffer, time = 0): void {
    const source = Object.assign(this.context.createBufferSource(), { buffer });
    source.connect(this.volume);
    source.start(time);
  }

  play(samples: Float32Array, time: number): void {
    this.start(this.clip(samples), time);
  }
}

let audio: { context: AudioContext; effects: Bus; music: Bus } | undefined;
const clips = new Map<string, AudioBuffer>();

/** Browsers start audio only during a user gesture, and may suspend it for a phone call. */
function resumeAudio(): void {
  if (!audio && typeof AudioContext === "function" && settings.peek().look) {
    const context = new AudioContext({ latencyHint: "interactive" });
    const [effects, music] = [new Bus(context, context.destination), new Bus(context, context.destination)];
    audio = { context, effects, music };
    settings.subscribe(() => {
      const config = getAudioConfig();
      [effects.volume.gain.value, music.volume.gain.value] = [config.effects, config.music];
    });
  }
  if (audio?.context.state !== "running") audio?.context.resume().catch(() => {});
}

for (const type of ["keydown", "click", "touchend"]) addEventListener(type, resumeAudio, true);

export function playCue(cue: unknown): void {
  const { effectsPercent, look } = settings.peek();
  if (audio?.context.state !== "running" || effectsPercent === 0) return;
  const cacheKey = JSON.stringify([look.theme, cue]);
  const buffer = clips.get(cacheKey) ?? audio.effects.clip(renderCue(cue));
  clips.set(cacheKey, buffer);
  audio.effects.start(buffer);
}

/** Call once per frame. */
export function scheduleMusic(): void {
  if (audio?.context.state === "running" && settings.peek().musicPercent > 0)
    playMusic(audio.context.currentTime, audio.music);
}
