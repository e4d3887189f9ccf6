import { type SyntheticEvent, useId, useState } from "react";
import { type PriceUnit, type ToolRule, useAction } from "../api";
import { Button } from "./Button";
import { Field } from "./Field";
import { Select, TextInput } from "./Inputs";
import { formatMoney } from "./Money";
import { ErrorNote } from "./Status";

const MARKS = [
  { value: "readOnly", label: "Read-only", hint: "It changes nothing and costs nothing." },
  { value: "free", label: "Free", hint: "It changes something, but costs nothing." },
  { value: "fixed", label: "Fixed price", hint: "Every call counts this much against the mandate." },
  { value: "argument", label: "Priced by an argument", hint: "A call with no readable amount is denied." },
] as const;
const UNITS = [
  { value: "dollars", label: "Dollars" },
  { value: "cents", label: "Cents" },
] as const;

type Mark = (typeof MARKS)[number]["value"];
type ToolMarkingProps = {
  tool: string;
  /** What `tools.json` says now. Members that this form does not show are kept. */
  rule?: ToolRule;
  /** Offered as the argument that holds the price. */
  argumentNames?: readonly string[];
  /** Pre-fills the form of an unmarked tool, and decides nothing. */
  readOnlyHint?: boolean;
  onMarked?: () => void;
};

/** How a tool is marked, in a few words, or undefined if it is not. */
export function describeMark({ price, readOnly }: ToolRule = {}): string | undefined {
  if (typeof price !== "object") return readOnly ? "read-only" : price;
  if ("usd" in price) return `${formatMoney(price.usd)} a call`;
  return `priced by ${price.argument}, in ${price.currency}${price.unit === "cents" ? " cents" : ""}`;
}

/** Marks a tool in the project's `tools.json`, so that the guard knows what a call costs. */
export function ToolMarking({ tool, rule = {}, argumentNames = [], readOnlyHint, onMarked }: ToolMarkingProps) {
  const price = typeof rule.price === "object" ? rule.price : undefined;
  const [mark, setMark] = useState<Mark | "">(markOf(rule) || (readOnlyHint ? "readOnly" : ""));
  const [usd, setUsd] = useState(price && "usd" in price ? String(price.usd) : "");
  const [priced, setPriced] = useState(
    price && "argument" in price ? price : { argument: "", unit: "dollars" as PriceUnit, currency: "USD" },
  );
  const save = useAction("mark_tool", { onSuccess: onMarked });
  const names = useId();

  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    event.stopPropagation();
    if (!mark) return;
    const marked: Record<Mark, ToolRule> = {
      readOnly: { readOnly: true, price: undefined },
      free: { readOnly: undefined, price: "free" },
      fixed: { price: { usd: Number(usd) } },
      argument: { price: priced },
    };
    save.mutate({ id: tool, rule: { ...rule, ...marked[mark] } });
  };

  return (
    <form className="stack" aria-label={`Mark ${tool}`} onSubmit={submit}>
      <Field label="Mark it as" hint={MARKS.find(({ value }) => value === mark)?.hint}>
        <Select<Mark | ""> value={mark} options={MARKS} placeholder="Choose what a call costs" onChange={setMark} />
      </Field>
      {mark === "fixed" && (
        <Field label="Price of a call, in dollars">
          <TextInput type="number" min={0} step="any" required value={usd} onChange={setUsd} />
        </Field>
      )}
      {mark === "argument" && (
        <div className="columns">
          <Field label="Argument with the amount">
            <TextInput
              mono
              required
              list={names}
              placeholder="order.total"
              value={priced.argument}
              onChange={(argument) => setPriced({ ...priced, argument })}
            />
            <datalist id={names}>
              {argumentNames.map((name) => (
                <option key={name} value={name} />
              ))}
            </datalist>
          </Field>
          <div className="row">
            <Field label="Unit">
              <Select value={priced.unit} options={UNITS} onChange={(unit) => setPriced({ ...priced, unit })} />
            </Field>
            <Field label="Currency">
              <TextInput
                required
                size={4}
                value={priced.currency}
                onChange={(currency) => setPriced({ ...priced, currency })}
              />
            </Field>
          </div>
        </div>
      )}
      <ErrorNote error={save.error} />
      {mark && (
        <div>
          <Button type="submit" command="Save the tool's mark" busy={save.isPending}>
            Save the mark
          </Button>
        </div>
      )}
    </form>
  );
}

function markOf({ price, readOnly }: ToolRule): Mark | "" {
  if (typeof price === "object") return "usd" in price ? "fixed" : "argument";
  return readOnly ? "readOnly" : (price ?? "");
}
