import type { JSONPath } from "jsonc-parser";
import { X } from "lucide-react";
import { useId, useState } from "react";
import type { ProjectOverview } from "../api";
import { Button, Checkbox, ErrorNote, IconButton, Section, TagInput, TextInput } from "../components";
import { capabilityIds } from "./agentFile";
import { FileField, NumberField, Suggestions, useFile } from "./fields";

const POLICY = ["studio", "policy"];
const ARGUMENT_LISTS = [
  ["required", "Required arguments"],
  ["allowed", "The only other arguments allowed"],
  ["blocked", "Blocked arguments"],
] as const;
const VALUE_LISTS = [
  ["allowedValues", "may only be"],
  ["blockedValues", "may not be"],
] as const;

/** Edits `studio.policy` in the agent form. */
export function PolicySection({ project }: { project: ProjectOverview }) {
  const file = useFile();
  const [names, open, close] = useOpened(file.keys(POLICY));
  const used = capabilityIds(file);
  const subjects = [
    "*",
    ...Object.keys(project.toolRules).filter((tool) => used.includes(`mcp:${tool.split("/")[0]}`)),
    ...used.filter((id) => id.startsWith("agent:")),
    ...file.keys(["studio", "provides"]),
  ];
  return (
    <Section title="Policy" hint="Its own rules, which hold whatever a mandate allows. All that match a call apply.">
      {names.map((name) => (
        <Rules
          key={name}
          name={name}
          onEdit={() => open(name)}
          onRemove={() => {
            close(name);
            file.set([...POLICY, name], undefined);
          }}
        />
      ))}
      <Adder
        label="What to add rules for"
        placeholder="SERVER/TOOL, or * for all"
        action="Add rules"
        suggestions={subjects.filter((subject) => !names.includes(subject))}
        onAdd={open}
      />
    </Section>
  );
}

/** An entry with nothing in it is not in the file, but stays on the screen until it is closed. */
function useOpened(inFile: string[]) {
  const [opened, setOpened] = useState<string[]>([]);
  const names = [...new Set([...opened, ...inFile])];
  const open = (name: string) => setOpened([...new Set([...names, name])]);
  const close = (name: string) => setOpened(opened.filter((other) => other !== name));
  return [names, open, close] as const;
}

function Rules({ name, onEdit, onRemove }: { name: string; onEdit: () => void; onRemove: () => void }) {
  const file = useFile();
  const at = (...rest: JSONPath) => [...POLICY, name, ...rest];
  const [limited, limit] = useOpened(VALUE_LISTS.flatMap(([list]) => file.keys(at(list))));
  const problem = file.problem(at());
  return (
    <section className="card stack" aria-label={`Rules for ${name}`} onFocus={onEdit}>
      <div className="row">
        <h3 className="grow truncate">{name === "*" ? "Every call" : name}</h3>
        <IconButton icon={X} label={`Remove the rules for ${name}`} onClick={onRemove} />
      </div>
      <ErrorNote error={problem?.field === at().join(".") ? problem : null} />
      <Checkbox
        label="A person approves every call"
        checked={file.text(at("approval")) === "true"}
        onChange={(checked) => file.set(at("approval"), checked || undefined)}
      />
      <div className="columns">
        <NumberField label="Dollars per call, at most" path={at("maxSpendUsd")} placeholder="No limit" />
        <NumberField label="Calls per minute, at most" path={at("perMinute")} placeholder="No limit" />
        <NumberField label="Seconds to cache a read-only result" path={at("cacheSeconds")} placeholder="Not cached" />
      </div>
      {ARGUMENT_LISTS.map(([list, label]) => (
        <ListField key={list} label={label} path={at(list)} />
      ))}
      {limited.map((argument) => (
        <section
          key={argument}
          className="columns"
          aria-label={`Values of ${argument}`}
          onFocus={() => limit(argument)}
        >
          {VALUE_LISTS.map(([list, label]) => (
            <ListField key={list} label={`${argument} ${label}`} path={at(list, argument)} read={readingsOf} />
          ))}
        </section>
      ))}
      <Adder label="Argument whose values to limit" placeholder="An argument" action="Limit its values" onAdd={limit} />
    </section>
  );
}

type ListProps = { label: string; path: JSONPath; read?: (tag: string) => unknown[] };

/** Changes single items, so that those already in the file keep their types. */
function ListField({ label, path, read = (tag) => [tag] }: ListProps) {
  const file = useFile();
  const items = file.items(path);
  const change = (tags: string[]) => {
    // An empty `allowed` would refuse every argument, which is not what clearing the field means.
    if (tags.length === 0) return file.set(path, undefined);
    const added = tags.filter((tag) => !items.includes(tag)).flatMap((tag) => read(tag));
    for (const [offset, value] of added.entries()) file.set([...path, items.length + offset], value);
    for (const [index, item] of [...items.entries()].reverse())
      if (!tags.includes(item)) file.set([...path, index], undefined);
  };
  return (
    <FileField label={label} path={path}>
      <TagInput value={items} placeholder="Add…" onChange={change} />
    </FileField>
  );
}

/** The guard tells 5 from "5", and a typed value does not say which it is, so both are listed. */
function readingsOf(tag: string) {
  if (tag === "true" || tag === "false") return [tag === "true", tag];
  return Number.isFinite(Number(tag)) && String(Number(tag)) === tag ? [Number(tag), tag] : [tag];
}

type AdderProps = {
  label: string;
  placeholder: string;
  action: string;
  suggestions?: string[];
  onAdd: (name: string) => void;
};

function Adder({ label, placeholder, action, suggestions = [], onAdd }: AdderProps) {
  const [typed, setTyped] = useState("");
  const list = useId();
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        onAdd(typed.trim());
        setTyped("");
      }}
    >
      <TextInput aria-label={label} placeholder={placeholder} list={list} value={typed} onChange={setTyped} />
      <Suggestions id={list} values={suggestions} />
      <Button type="submit" disabled={!typed.trim()}>
        {action}
      </Button>
    </form>
  );
}
