interface TabsProps<T> {
  label: string;
  value: T;
  choices: [T, string][];
  onChange(value: T): void;
}

export function Tabs<T extends string>({ label, value, choices, onChange }: TabsProps<T>) {
  return (
    <fieldset class="tabs" aria-label={label}>
      {choices.map(([choice, text]) => (
        <button
          type="button"
          key={choice}
          class="quiet"
          aria-pressed={choice === value}
          onClick={() => onChange(choice)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}
