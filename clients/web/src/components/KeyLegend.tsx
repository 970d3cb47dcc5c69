import { getPauseKeys } from "../game/localGame";
import { ACTION_LABELS } from "../generated/constants";
import { formatKeyName } from "../generated/core";
import type { Rules } from "../generated/types";
import { getUsableActions } from "../labels";
import { type Bindings, changeSettings, settings } from "../settings";

interface LegendProps {
  bindings: Bindings;
  rules: Rules;
  /** Additional rows, each a label and its key codes. */
  extras?: [string, string[]][];
}

export function KeyLegend({ bindings, rules, extras = [] }: LegendProps) {
  const actionRows = getUsableActions(rules).map((action): [string, string[]] => [
    ACTION_LABELS[action],
    bindings[action],
  ]);
  return (
    <dl class="legend">
      {[...actionRows, ...extras]
        .filter(([, codes]) => codes.length > 0)
        .map(([label, codes]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd class="keys">
              {codes.map((code) => (
                <kbd key={code}>{formatKeyName(code)}</kbd>
              ))}
            </dd>
          </div>
        ))}
    </dl>
  );
}

/** The key legend beside the game, shown until the player hides it. */
export function KeysAside(props: Omit<LegendProps, "bindings">) {
  if (!settings.value.showsKeys) return null;
  return (
    <aside class="keys-aside" aria-label="Keys">
      <h2>Keys</h2>
      <KeyLegend bindings={settings.value.keys} {...props} />
      <button type="button" class="quiet" onClick={() => changeSettings({ showsKeys: false })}>
        Hide
      </button>
    </aside>
  );
}

export function SoloKeys({ rules }: { rules: Rules }) {
  const extras: [string, string[]][] = [
    ["Pause", getPauseKeys(rules)],
    ["Restart", ["KeyR"]],
  ];
  return <KeysAside rules={rules} extras={extras} />;
}
