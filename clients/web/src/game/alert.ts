import { getAudioConfig } from "../generated/core";

const TITLE_MARKER = "● ";

/** Plays an alert sound, and marks the document title if the tab is hidden. */
export function playAlert(): void {
  if (document.hidden && !document.title.startsWith(TITLE_MARKER)) {
    document.title = TITLE_MARKER + document.title;
    const removeMarker = () => {
      document.title = document.title.replace(TITLE_MARKER, "");
    };
    document.addEventListener("visibilitychange", removeMarker, { once: true });
  }
  const level = 0.3 * getAudioConfig().effects;
  if (level === 0 || typeof AudioContext !== "function") return;
  const audio = new AudioContext();
  for (const [index, pitch] of [660, 880, 1320].entries()) {
    const [oscillator, volume, start] = [
      audio.createOscillator(),
      audio.createGain(),
      audio.currentTime + index * 0.13,
    ];
    oscillator.frequency.value = pitch;
    volume.gain.setValueAtTime(level, start);
    volume.gain.exponentialRampToValueAtTime(level / 150, start + 0.4);
    oscillator.connect(volume).connect(audio.destination);
    oscillator.start(start);
    oscillator.stop(start + 0.4);
  }
  setTimeout(() => audio.close(), 1500);
}
