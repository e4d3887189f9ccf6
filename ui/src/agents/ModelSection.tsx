import { KeyRound } from "lucide-react";
import { type ModelProvider, useAction, useQueryOf } from "../api";
import { Button, Callout, ErrorNote, Field, Section, Select } from "../components";
import { PROVIDERS } from "../settings/providers";
import { navigate, useParams } from "../shell";
import { FileField, TextField, useFile } from "./fields";

const CHOICES = [
  { value: "scripted", label: "Scripted (no model)" },
  ...Object.entries(PROVIDERS).map(([value, { label }]) => ({ value, label })),
  { value: "custom", label: "Remote (runs at its endpoint)" },
];

const hosted = (provider: string) =>
  Object.keys(PROVIDERS).find((known) => known === provider) as ModelProvider | undefined;

export function ModelSection() {
  const file = useFile();
  const { focus } = useParams("agents");
  const chosen = file.text(["provider"]);
  const provider = hosted(chosen.trim().toLowerCase());
  const choose = (choice: string) => {
    const next = hosted(choice);
    file.set(["provider"], choice);
    // A model that was set aside while scripted is kept; another provider's would only fail.
    if (next && (provider || !file.text(["model"]))) file.set(["model"], PROVIDERS[next].firstModel);
  };
  return (
    <Section title="Model">
      <FileField
        label="Provider"
        path={["provider"]}
        hint={chosen === "scripted" && "Follows its script. Choose a provider for a real model."}
      >
        <Select
          autoFocus={focus === "provider"}
          value={chosen}
          options={CHOICES}
          placeholder="Not set"
          onChange={choose}
        />
      </FileField>
      {provider ? <HostedModel key={provider} provider={provider} /> : file.text(["model"]) && <ModelField />}
      <TextField label="System prompt" path={["systemPrompt"]} rows={4} />
    </Section>
  );
}

const ModelField = () => <TextField label="Model" path={["model"]} mono />;

function HostedModel({ provider }: { provider: ModelProvider }) {
  const file = useFile();
  const settings = useQueryOf("providers", {}, ["settings"]).data?.find((one) => one.provider === provider);
  const models = useAction("provider_models", {
    // A local server often has one model, which leaves nothing to choose.
    onSuccess: ([first, second]) => first && !second && file.set(["model"], first),
  });
  const lacksKey = settings?.needsKey && !settings.hasKey;
  const openSettings = <Button onClick={() => navigate({ screen: "settings", provider })}>Open Settings</Button>;
  return (
    <>
      {lacksKey && (
        <Callout tone="waiting" icon={KeyRound} action={openSettings}>
          This provider has no API key yet.{provider === "openai" && " A local server needs only its base URL."}
        </Callout>
      )}
      <div className="agents-line">
        <ModelField />
        <Button
          command="List the provider's models"
          disabled={lacksKey}
          busy={models.isPending}
          onClick={() => models.mutate({ provider })}
        >
          List models
        </Button>
      </div>
      <ErrorNote error={models.error} action={openSettings} />
      {models.data && (
        <Field label="Available models">
          <Select
            value={models.data.find((model) => model === file.text(["model"])) ?? ""}
            options={models.data.map((model) => ({ value: model, label: model }))}
            placeholder={models.data.length > 0 ? "Choose one" : "The server lists none"}
            onChange={(model) => file.set(["model"], model)}
          />
        </Field>
      )}
    </>
  );
}
