import { createContext, use, useId, useState } from "react";
import type { Document } from "yaml";
import { Suggestions } from "../../agents/fields";
import { Field, TextArea, TextInput } from "../../components";
import { type Path, setField, setYaml, textAt, yamlAt } from "./document";
import type { Editor } from "./useEditor";

type Edited = { editor: Editor; index: number; problemAt: (key: string) => string | undefined };
export const EditedStep = createContext<Edited | null>(null);

type Write = (file: Document, index: number, path: Path, typed: string) => void;

/** What is not a number goes into the file as text, where the check names it. */
const WRITERS = {
  required: setField,
  optional: (file, index, path, typed) => setField(file, index, path, typed || undefined),
  number: (file, index, path, typed) =>
    setField(file, index, path, /^\d{1,15}\.?\d*$/.test(typed) ? Number(typed) : typed || undefined),
  yaml: setYaml,
} satisfies Record<string, Write>;

type Props = {
  label: string;
  path: Path;
  kind?: keyof typeof WRITERS;
  write?: Write;
  placeholder?: string;
  suggestions?: string[];
};

export function StepField({ label, path, kind = "optional", write = WRITERS[kind], placeholder, suggestions }: Props) {
  const { editor, index, problemAt } = use(EditedStep) as Edited;
  const listId = useId();
  const held = (kind === "yaml" ? yamlAt : textAt)(editor.file, index, path);
  // What was typed stays as typed until the file moves on; if it could not be written, until this value does.
  const [last, setLast] = useState<{ typed: string; held: string; text: string; error?: string }>();
  const pending = (last?.error ? last.held === held : last?.text === editor.text) ? last : undefined;
  const control = {
    placeholder,
    value: pending?.typed ?? held,
    onChange(typed: string) {
      const what = `the change to ${label.toLowerCase()} in step ${index + 1}`;
      setLast({ typed, held, ...editor.apply(what, (file) => write(file, index, path, typed)) });
    },
  };
  // The check names a tool call as a whole, so its problems stand by its tool.
  const problem = kind === "yaml" && path.length > 1 ? undefined : problemAt(path[0] ?? "");
  return (
    <Field label={label} error={pending?.error ?? problem}>
      {kind === "yaml" ? <TextArea mono rows={2} {...control} /> : <TextInput list={listId} {...control} />}
      {suggestions && <Suggestions id={listId} values={suggestions} />}
    </Field>
  );
}
