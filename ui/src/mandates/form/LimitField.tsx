import type { MandateDetail, Terms } from "../../api";
import { Checkbox, Field, Select, TagInput, TextInput } from "../../components";
import { limits } from "../limits";
import { limitInWords } from "../words";
import { PairsInput } from "./PairsInput";

export type TermsForm = {
  terms: Terms;
  parent?: MandateDetail;
  /** The actions that the mandate would allow, chosen or inherited. */
  actions: string[];
  set: (field: keyof Terms, value: Terms[keyof Terms]) => void;
  problem: (field: string) => string | undefined;
};

/** One limit. Left empty it is inherited, so the parent's value is its placeholder. */
export function LimitField({
  form,
  field,
  hint = limits[field].hint,
}: {
  form: TermsForm;
  field: keyof Terms;
  hint?: string;
}) {
  const { label, input, choices } = limits[field];
  const [value, above] = [form.terms[field], form.parent?.terms[field]];
  const inherited = limitInWords(field, above, form.parent?.currency);
  const set = (next: Terms[keyof Terms]) => form.set(field, next);

  if (input === "flag") {
    return (
      <Checkbox
        label={label}
        hint={hint}
        checked={!!(above || value)}
        disabled={!!above}
        onChange={(on) => set(on || undefined)}
      />
    );
  }
  const control = () => {
    switch (input) {
      case "actions":
      case "dids":
        return (
          <TagInput
            value={Array.isArray(value) ? value : []}
            suggestions={input === "actions" ? form.actions : Array.isArray(above) ? above : []}
            placeholder={inherited}
            onChange={(tags) => set(tags.length > 0 ? tags : undefined)}
          />
        );
      case "choice": {
        const options = Object.entries({ "": inherited || "Not set", ...choices });
        return (
          <Select
            value={String(value ?? "")}
            options={options.map(([value, label]) => ({ value, label }))}
            onChange={(chosen) => set(chosen || undefined)}
          />
        );
      }
      case "pairs":
        return <PairsInput field={field} initial={value} inherited={inherited} onChange={set} />;
      default:
        return (
          <TextInput
            value={String(value ?? "")}
            placeholder={placeholderFor(field, inherited)}
            onChange={(text) => set(text || undefined)}
          />
        );
    }
  };
  return (
    <Field label={label} hint={hint} error={form.problem(field)}>
      {control()}
    </Field>
  );
}

function placeholderFor(field: keyof Terms, inherited: string): string {
  if (inherited) return field === "maxDelegationDepth" ? `Fewer than ${inherited}` : inherited;
  if (limits[field].input === "time") return "YYYY-MM-DDTHH:MM:SSZ";
  return field === "currency" ? "USD" : "No limit";
}
