import type { FilledForm, JsonValue, ToolField, ToolForm, ToolFormInput } from "../api";
import { ErrorNote, Field, Select, TextArea, TextInput } from "../components";

/** Everything typed for one tool, so that changing between the form and JSON loses neither. */
export type Typed = { view: "fields" | "json"; variant: number; values: [string, string][]; json: string };
type Invalid = Extract<FilledForm, { kind: "invalid" }>;

export const nothingTyped: Typed = { view: "fields", variant: 0, values: [], json: "" };

export function inputOf(form: ToolForm, { view, variant, values, json }: Typed): ToolFormInput {
  if (view === "json" || form.variants.length === 0) return { kind: "json", text: json };
  return { kind: "fields", variant: variant < form.variants.length ? variant : 0, values: Object.fromEntries(values) };
}

type Props = { form: ToolForm; typed: Typed; invalid?: Invalid; onChange: (typed: Typed) => void };

export function ArgumentsForm({ form, typed, invalid, onChange }: Props) {
  const input = inputOf(form, typed);
  if (input.kind === "json")
    return (
      <Field label="Arguments as JSON" error={invalid?.problem}>
        <TextArea mono rows={6} placeholder="{}" value={typed.json} onChange={(json) => onChange({ ...typed, json })} />
      </Field>
    );

  const fields = form.variants[input.variant]?.fields ?? [];
  const values = new Map(typed.values);
  return (
    <>
      {form.variants.length > 1 && (
        <Field label="Kind of call">
          <Select
            value={String(input.variant)}
            options={form.variants.map(({ title }, index) => ({ value: String(index), label: title }))}
            onChange={(variant) => onChange({ ...typed, variant: Number(variant) })}
          />
        </Field>
      )}
      {fields.length === 0 && <p className="muted">It takes no arguments.</p>}
      {fields.map((field) => (
        <Field
          key={field.name}
          label={field.required ? field.name : `${field.name} (optional)`}
          hint={field.description}
          error={invalid?.field === field.name ? invalid.problem : null}
        >
          <Control
            field={field}
            value={values.get(field.name) ?? ""}
            onChange={(text) => onChange({ ...typed, values: [...new Map(values).set(field.name, text)] })}
          />
        </Field>
      ))}
      {invalid?.field === null && <ErrorNote error={{ message: invalid.problem }} />}
    </>
  );
}

const asText = (value: JsonValue) => (typeof value === "string" ? value : JSON.stringify(value));

function Control({ field, ...control }: { field: ToolField; value: string; onChange: (text: string) => void }) {
  const fallback = field.default === null ? undefined : `Default: ${asText(field.default)}`;
  switch (field.kind) {
    case "boolean":
    case "choice": {
      const choices = (field.kind === "boolean" ? [true, false] : field.choices).map(asText);
      const unset = { value: "", label: fallback ?? (field.required ? "Choose" : "Not sent") };
      return <Select {...control} options={[unset, ...choices.map((value) => ({ value, label: value }))]} />;
    }
    case "json":
      return <TextArea mono rows={2} placeholder={fallback ?? "JSON"} {...control} />;
    case "text":
      // Not a one-line input, which would drop the line breaks from pasted text.
      return <TextArea rows={Math.min(control.value.split("\n").length, 10)} placeholder={fallback} {...control} />;
    default:
      return <TextInput inputMode="decimal" placeholder={fallback ?? "A number"} {...control} />;
  }
}
