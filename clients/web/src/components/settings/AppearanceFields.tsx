import { playCue } from "../../game/audio";
import { VOLUME_RANGE } from "../../generated/constants";
import { changeSettings, getCssColours, type Preferences, settings } from "../../settings";
import { Select, Slider, Toggle } from "../fields";

type Appearance = Preferences["look"];

const THEMES: [Appearance["theme"], string, string][] = [
  ["classic", "Classic", "Stone slabs and mallets"],
  ["neon", "Neon", "Glass tubes and synths"],
  ["retro", "Retro", "Pixel tiles and chip tunes"],
];
const PALETTES: [Appearance["palette"], string][] = [
  ["standard", "The theme’s own"],
  ["red_green", "Red–green safe"],
  ["blue_yellow", "Blue–yellow safe"],
];
const PATTERNS: [Appearance["patterns"], string][] = [
  ["where_colour_scores", "If colour scores"],
  ["always", "Always"],
  ["never", "Never"],
];

export function AppearanceFields() {
  const { look: appearance, isCalm: reducesMotion } = settings.value;
  const changeAppearance = (changes: Partial<Appearance>) =>
    changeSettings({ look: { ...appearance, ...changes } });
  return (
    <section>
      <h3>Look</h3>
      <fieldset class="themes" aria-label="Theme">
        {THEMES.map(([theme, title, summary]) => (
          <button
            type="button"
            key={theme}
            data-theme={theme}
            style={getCssColours(theme)}
            aria-pressed={appearance.theme === theme}
            onClick={() => changeAppearance({ theme })}
          >
            <b>{title}</b>
            <span>{summary}</span>
          </button>
        ))}
      </fieldset>
      <Select
        label="Colours"
        value={appearance.palette}
        choices={PALETTES}
        onChange={(palette) => changeAppearance({ palette })}
      />
      <Select
        label="Symbols on cells"
        value={appearance.patterns}
        choices={PATTERNS}
        onChange={(patterns) => changeAppearance({ patterns })}
      />
      <Toggle
        label="Less motion"
        value={reducesMotion}
        onChange={(selected) => changeSettings({ isCalm: selected })}
      />
      <p class="hint">Motion is also reduced whenever your system asks for that.</p>
    </section>
  );
}

export function SoundFields() {
  const { effectsPercent, musicPercent } = settings.value;
  const volume = { ...VOLUME_RANGE, formatValue: (percent: number) => (percent ? `${percent}%` : "Off") };
  const changeEffects = (percent: number) => {
    changeSettings({ effectsPercent: percent });
    playCue("level_up");
  };
  return (
    <section>
      <h3>Sound</h3>
      <Slider label="Effects" {...volume} value={effectsPercent} onChange={changeEffects} />
      <Slider
        label="Music"
        {...volume}
        value={musicPercent}
        onChange={(percent) => changeSettings({ musicPercent: percent })}
      />
      <p class="hint">Everything that is heard is also shown.</p>
    </section>
  );
}
