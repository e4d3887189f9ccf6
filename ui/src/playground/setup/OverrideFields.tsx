import type { Manifest, ModelProvider, RunOverrides } from "../../api";
import { Field, Select, TextArea, TextInput } from "../../components";
import { PROVIDERS } from "../../settings/providers";

const CHOICES = [
  { value: "", label: "As in its file" },
  { value: "scripted", label: "Scripted (no model)" },
  ...Object.entries(PROVIDERS).map(([value, { label }]) => ({ value, label })),
];

type OverrideFieldsProps = { manifest?: Manifest | null; value: RunOverrides; onChange: (value: RunOverrides) => void };

/** Another model or prompt for one run. The agent's file is not touched. */
export function OverrideFields({ manifest, value, onChange }: OverrideFieldsProps) {
  const pickProvider = (provider: string) =>
    onChange({ ...value, provider: provider || undefined, model: PROVIDERS[provider as ModelProvider]?.firstModel });
  const isScripted = (value.provider ?? manifest?.provider) === "scripted";
  const filePrompt = manifest?.systemPrompt ?? "";
  return (
    <>
      <div className="setup-columns">
        <Field label="Provider">
          <Select value={value.provider ?? ""} options={CHOICES} onChange={pickProvider} />
        </Field>
        <Field label="Model">
          <TextInput
            mono
            disabled={isScripted}
            placeholder={isScripted ? "None: it follows a script" : manifest?.model}
            value={value.model ?? ""}
            onChange={(model) => onChange({ ...value, model: model || undefined })}
          />
        </Field>
      </div>
      <Field label="System prompt" hint="Its file and its sub-agents stay as they are.">
        <TextArea
          rows={4}
          value={value.systemPrompt ?? filePrompt}
          onChange={(text) => onChange({ ...value, systemPrompt: text === filePrompt ? undefined : text })}
        />
      </Field>
    </>
  );
}

/** Empty when nothing is overridden. */
export function describeOverrides(overrides?: RunOverrides | null): string {
  const { provider, model, systemPrompt } = overrides ?? {};
  return [model ?? provider, systemPrompt != null && "another prompt"].filter(Boolean).join(", ");
}
