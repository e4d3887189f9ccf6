import { Plus, X } from "lucide-react";
import { useState } from "react";
import type { JsonValue, Terms } from "../../api";
import { Button, IconButton, Select, TextInput } from "../../components";
import { limits } from "../limits";

type Pair = { key: number; name: string; text: string };
type PairsProps = {
  field: keyof Terms;
  initial: Terms[keyof Terms];
  inherited: string;
  onChange: (pairs: Record<string, JsonValue> | undefined) => void;
};

const COLUMNS: Partial<Record<keyof Terms, [string, string]>> = {
  actionLimits: ["Action", "Calls"],
  dataAccess: ["Resource", "Access"],
};

/** A map, as rows of a name and a value. A row counts once it has a name. */
export function PairsInput({ field, initial, inherited, onChange }: PairsProps) {
  const { label, choices } = limits[field];
  const [nameLabel, valueLabel] = COLUMNS[field] ?? ["Argument", "Value"];
  const read = (text: string) => (field === "parameters" ? jsonOrText(text) : text);
  const [rows, setRows] = useState<Pair[]>(() =>
    Object.entries(initial ?? {}).map(([name, value], key) => ({
      key,
      name,
      text: typeof value === "string" && read(value) === value ? value : JSON.stringify(value),
    })),
  );
  const update = (next: Pair[]) => {
    const named = next.filter(({ name }) => name.trim());
    setRows(next);
    onChange(
      named.length > 0 ? Object.fromEntries(named.map(({ name, text }) => [name.trim(), read(text)])) : undefined,
    );
  };
  const add = () => update([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, name: "", text: choices ? "read" : "" }]);

  return (
    <>
      {rows.map((row) => {
        const edit = (change: Partial<Pair>) =>
          update(rows.map((other) => (other === row ? { ...row, ...change } : other)));
        const value = {
          id: undefined,
          "aria-label": valueLabel,
          value: row.text,
          onChange: (text: string) => edit({ text }),
        };
        return (
          <div key={row.key} className="grant-pair">
            <TextInput
              id={undefined}
              aria-label={nameLabel}
              placeholder={nameLabel}
              value={row.name}
              onChange={(name) => edit({ name })}
            />
            {choices ? (
              <Select {...value} options={Object.entries(choices).map(([value, label]) => ({ value, label }))} />
            ) : (
              <TextInput {...value} placeholder={valueLabel} />
            )}
            <IconButton
              icon={X}
              label={`Remove ${row.name || "this row"}`}
              onClick={() => update(rows.filter((other) => other !== row))}
            />
          </div>
        );
      })}
      <div className="row">
        <Button icon={Plus} aria-label={`Add to ${label}`} onClick={add}>
          Add
        </Button>
        {inherited && <span className="field-hint truncate">Parent: {inherited}</span>}
      </div>
    </>
  );
}

function jsonOrText(text: string): JsonValue {
  try {
    const value = JSON.parse(text);
    // As a number, a long id would lose its last digits.
    return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? text : value;
  } catch {
    return text;
  }
}
