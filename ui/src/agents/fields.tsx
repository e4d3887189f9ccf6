import type { JSONPath } from "jsonc-parser";
import { TriangleAlert } from "lucide-react";
import { type ComponentProps, createContext, memo, type ReactNode, use, useState } from "react";
import { type Choice, Field, Select, sentence, TextArea, TextInput } from "../components";
import type { AgentFile } from "./agentFile";

export const FileContext = createContext<AgentFile | null>(null);
export const useFile = () => use(FileContext) as AgentFile;

type FieldProps = { label: string; path: JSONPath; hint?: ReactNode };

/** A field that shows what `check_agent` says about `path`. */
export function FileField({ label, path, hint, children }: FieldProps & { children: ReactNode }) {
  const problem = useFile().problem(path);
  const warning = problem?.warning && (
    <span className="agents-warning">
      <TriangleAlert />
      {sentence(problem.message)}
    </span>
  );
  return (
    <Field label={label} hint={warning || hint} error={warning ? null : problem?.message}>
      {children}
    </Field>
  );
}

type TextProps = FieldProps &
  Pick<ComponentProps<typeof TextInput>, "placeholder" | "mono" | "list"> & {
    rows?: number;
    /** Emptying it leaves the key in the file. */
    required?: boolean;
  };

export function TextField({ label, path, hint, rows, required, list, ...rest }: TextProps) {
  const file = useFile();
  const control = {
    ...rest,
    value: file.text(path),
    onChange: (text: string) => file.set(path, text || required ? text : undefined),
  };
  return (
    <FileField label={label} path={path} hint={hint}>
      {rows ? <TextArea rows={rows} {...control} /> : <TextInput list={list} {...control} />}
    </FileField>
  );
}

/** What is not a number goes into the file as text, where the check names it. */
function toJson(typed: string) {
  if (typed.trim() === "") return undefined;
  return /^\s*-?(\d{1,15}\.?\d*|\.\d+)\s*$/.test(typed) ? Number(typed) : typed;
}

export function NumberField({
  placeholder,
  problemAt,
  ...field
}: FieldProps & { placeholder: string; problemAt?: JSONPath }) {
  const file = useFile();
  // "0." and "1.50" are on their way to other numbers, so they stay as typed while they mean what the file holds.
  const [typed, setTyped] = useState("");
  const held = file.text(field.path);
  const change = (text: string) => {
    setTyped(text);
    file.set(field.path, toJson(text));
  };
  return (
    <FileField {...field} path={problemAt ?? field.path}>
      <TextInput
        inputMode="decimal"
        placeholder={placeholder}
        value={String(toJson(typed) ?? "") === held ? typed : held}
        onChange={change}
      />
    </FileField>
  );
}

type ChoiceProps = FieldProps & {
  options: readonly Choice<string>[];
  unset: string;
  encode?: (choice: string) => unknown;
};

/** Choosing `unset` removes the value. A problem with an object such as `memory` shows on its one field. */
export function ChoiceField({ options, unset, encode = String, ...field }: ChoiceProps) {
  const file = useFile();
  return (
    <FileField {...field} path={field.path.at(-1) === "type" ? field.path.slice(0, -1) : field.path}>
      <Select
        value={file.text(field.path)}
        options={[{ value: "", label: unset }, ...options]}
        onChange={(choice) => file.set(field.path, choice ? encode(choice) : undefined)}
      />
    </FileField>
  );
}

export const Suggestions = memo(function Suggestions({ id, values }: { id: string; values: readonly string[] }) {
  return (
    <datalist id={id}>
      {[...new Set(values)].map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
});
