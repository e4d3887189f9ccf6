import "./Tabs.css";
import { useId } from "react";
import { OfferedAction } from "../shell/actions";
import type { Choice } from "./Inputs";
import { moveFocus } from "./moveFocus";

type ChooserProps<Value extends string> = {
  label: string;
  value: Value;
  options: readonly Choice<Value>[];
  onChange: (value: Value) => void;
};

/** Chooses which view is shown below it. */
export function Tabs<Value extends string>({ label, value, options, onChange }: ChooserProps<Value>) {
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={(event) => moveFocus(event, "tab")?.click()}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          role="tab"
          aria-selected={option.value === value}
          tabIndex={option.value === value ? 0 : -1}
          disabled={option.disabled}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}

/** Chooses among the views of a whole screen, each of which the command palette offers too. */
export function ViewSwitch<Value extends string>(props: Omit<ChooserProps<Value>, "label">) {
  return (
    <>
      <SegmentedControl label="View" {...props} />
      {props.options.map(({ value, label }) => (
        <OfferedAction
          key={value}
          label={label}
          group="View"
          enabled={value !== props.value}
          run={() => props.onChange(value)}
        />
      ))}
    </>
  );
}

/** Chooses one of a few values. */
export function SegmentedControl<Value extends string>({ label, value, options, onChange }: ChooserProps<Value>) {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}
