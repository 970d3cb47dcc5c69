import { useState } from "preact/hooks";

const SHOWN_MAX = 200;
const MIN_SEARCHABLE_COUNT = 20;

/** Filters `items` by a search field, and limits the result to `SHOWN_MAX`. */
export function useSearch<T>(items: T[], getNames: (item: T) => string[]) {
  const [inputText, setInputText] = useState("");
  const query = inputText.trim().toLowerCase();
  const matches = query
    ? items.filter((item) => getNames(item).some((name) => name.toLowerCase().includes(query)))
    : items;
  const field = (items.length >= MIN_SEARCHABLE_COUNT || inputText) && (
    <input
      type="text"
      aria-label="Find a name"
      placeholder="Find a name"
      value={inputText}
      onInput={(event) => setInputText(event.currentTarget.value)}
    />
  );
  const rest = matches.length > SHOWN_MAX && (
    <p class="hint">
      The first {SHOWN_MAX} of {matches.length}. Search to find the others.
    </p>
  );
  return { shown: matches.slice(0, SHOWN_MAX), field, rest };
}
