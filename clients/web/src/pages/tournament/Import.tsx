import { useState } from "preact/hooks";
import { requestAuthenticated } from "../../api/session";
import { BotLevelField, NumberField, Select, Toggle } from "../../components/fields";
import { LoadingStatus, useAsyncValue } from "../../components/loading";
import { showToast } from "../../components/Toasts";
import type { ImportPreview } from "../../generated/types";
import { formatCount } from "../../labels";
import { settings } from "../../settings";
import { Action } from "./Action";
import type { TournamentContext } from "./context";

const NAMES_PREVIEWED_MAX = 60;

interface Source {
  list: Blob;
  column?: string;
  has_header?: string;
}

function uploadList(id: string, { list, ...options }: Source, isPreview: boolean): Promise<ImportPreview> {
  return requestAuthenticated(
    "POST",
    `tournaments/${id}/entrants?${new URLSearchParams({ ...options, preview: String(isPreview) })}`,
    list,
  );
}

function Preview({
  id,
  source,
  onChange,
  onAdded,
}: {
  id: string;
  source: Source;
  onChange(source: Source): void;
  onAdded(): void;
}) {
  const preview = useAsyncValue(source, () => uploadList(id, source, true));
  const chooseColumn = (column: number) => onChange({ ...source, column: String(column) });
  if (!preview || preview instanceof Error) {
    return (
      <>
        <LoadingStatus state={preview} />
        {preview && (
          <NumberField
            label="Take names from column"
            value={Number(source.column ?? -1) + 1}
            min={1}
            max={512}
            onChange={(number) => chooseColumn(number - 1)}
          />
        )}
      </>
    );
  }
  const { entrants, columns, problems } = preview;
  return (
    <section aria-label="Preview">
      {columns.length > 1 && (
        <Select
          label="Names are in"
          value={preview.column}
          choices={columns.map((name, index) => [index, name])}
          onChange={chooseColumn}
        />
      )}
      <Toggle
        label="It has a row of headings"
        value={preview.has_header}
        onChange={(has) => onChange({ ...source, has_header: String(has) })}
      />
      <p class="names">
        {entrants.slice(0, NAMES_PREVIEWED_MAX).map(({ name }) => (
          <bdi class="tag" key={name}>
            {name}
          </bdi>
        ))}
        {entrants.length > NAMES_PREVIEWED_MAX && `and ${entrants.length - NAMES_PREVIEWED_MAX} more`}
      </p>
      <ul class="effects problem">
        {problems.map((error) => (
          <li key={error}>{error}</li>
        ))}
      </ul>
      <div class="actions">
        <span class="grow hint">Anyone already entered is passed over.</span>
        <Action kind="primary" onClick={() => uploadList(id, source, false).then(onAdded, showToast)}>
          Add {formatCount(entrants.length, "name")}
        </Action>
      </div>
    </section>
  );
}

export function Import({ id }: TournamentContext) {
  const [text, setText] = useState("");
  const [source, setSource] = useState<Source>();
  const changeText = (inputText: string) => {
    setText(inputText);
    setSource(inputText.trim() ? { list: new Blob([inputText]) } : undefined);
  };
  const selectFile = (input: HTMLInputElement) => {
    const list = input.files?.[0];
    if (list) setSource({ list });
    setText("");
    input.value = "";
  };
  return (
    <section class="card" aria-label="Add entrants">
      <div class="card-head">
        <h2>Add entrants</h2>
        <label class="button file">
          Upload a list
          <input type="file" class="unseen" onChange={(event) => selectFile(event.currentTarget)} />
        </label>
      </div>
      <textarea
        aria-label="Names"
        rows={4}
        placeholder="Paste names, one a line, or cells from a spreadsheet"
        value={text}
        onInput={(event) => changeText(event.currentTarget.value)}
      />
      {source && <Preview id={id} source={source} onChange={setSource} onAdded={() => changeText("")} />}
    </section>
  );
}

export function AddBots({ page, runCommand }: TournamentContext) {
  const [count, setCount] = useState(1);
  const addBots = () => {
    const [usedNames, bot] = [new Set(page.entrants.map(({ name }) => name)), settings.value.botLevel];
    const names = Array.from({ length: count + usedNames.size }, (_, index) => `Bot ${index + 1}`).filter(
      (name) => !usedNames.has(name),
    );
    runCommand({
      add_entrants: { entrants: names.slice(0, count).map((name) => ({ name, seed: null, bot })) },
    });
  };
  return (
    <details class="card">
      <summary>Enter bots, to rehearse or to fill the draw</summary>
      <NumberField label="How many" value={count} min={1} max={128} onChange={setCount} />
      <BotLevelField />
      <div class="actions">
        <Action onClick={addBots}>Add bots</Action>
      </div>
    </details>
  );
}
