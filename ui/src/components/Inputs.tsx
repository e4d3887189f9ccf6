import { ChevronDown } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useFieldControl } from "./Field";

const FEW_OPTIONS = 100;

/** A native control whose `onChange` receives the value, not the event. */
type Control<Tag extends "input" | "textarea" | "select", Value> = Omit<
  ComponentProps<Tag>,
  "value" | "onChange" | "className"
> & {
  value: Value;
  onChange: (value: Value) => void;
};

export function TextInput({ mono, onChange, ...rest }: Control<"input", string> & { mono?: boolean }) {
  return (
    <input
      className={mono ? "input mono" : "input"}
      spellCheck={false}
      autoComplete="off"
      autoCapitalize="off"
      onChange={(event) => onChange(event.target.value)}
      {...useFieldControl()}
      {...rest}
    />
  );
}

export function TextArea({ mono, onChange, ...rest }: Control<"textarea", string> & { mono?: boolean }) {
  return (
    <textarea
      className={mono ? "input mono" : "input"}
      rows={3}
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...useFieldControl()}
      {...rest}
    />
  );
}

export type Choice<Value extends string> = { value: Value; label: string; disabled?: boolean };

export function Select<Value extends string>({
  options,
  placeholder,
  onChange,
  ...rest
}: Control<"select", Value> & { options: readonly Choice<Value>[]; placeholder?: string }) {
  // Left alone, the browser would show the first option for a value that matches none.
  const unlisted = !options.some(({ value }) => value === rest.value);
  // Hundreds of options are slow to lay out, so they wait until the control is used.
  const [isUsed, setIsUsed] = useState(false);
  const drawn = isUsed || options.length <= FEW_OPTIONS ? options : options.filter(({ value }) => value === rest.value);
  return (
    <span className="select" onFocusCapture={() => setIsUsed(true)} onPointerDownCapture={() => setIsUsed(true)}>
      <select
        className="input"
        onChange={(event) => onChange(event.target.value as Value)}
        {...useFieldControl()}
        {...rest}
      >
        {unlisted && (
          <option value={rest.value} disabled>
            {rest.value || placeholder}
          </option>
        )}
        {drawn.map(({ value, label, disabled }) => (
          <option key={value} value={value} disabled={disabled}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown />
    </span>
  );
}

type CheckboxProps = {
  label: ReactNode;
  hint?: ReactNode;
  checked: boolean;
  disabled?: boolean;
  onChange: (checked: boolean) => void;
};

export function Checkbox({ label, hint, onChange, ...rest }: CheckboxProps) {
  return (
    <label className="checkbox">
      <input type="checkbox" onChange={(event) => onChange(event.target.checked)} {...rest} />
      <span>
        {label} {hint && <span className="field-hint">{hint}</span>}
      </span>
    </label>
  );
}

export function Slider({ onChange, ...rest }: Control<"input", number>) {
  return (
    <input
      type="range"
      className="slider"
      onChange={(event) => onChange(event.target.valueAsNumber)}
      {...useFieldControl()}
      {...rest}
    />
  );
}
