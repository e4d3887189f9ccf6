import { useState } from "react";
import { type ProviderSettings, useAction } from "../api";
import { Badge, Button, Callout, ErrorNote, Field, TextInput } from "../components";
import { toast, useDraft } from "../shell";
import { ApiKeyField, isKeyVariable, Overrides, onEnter, RemoveKey } from "./parts";
import { PROVIDERS } from "./providers";

export function ProviderForm({ saved, wanted }: { saved: ProviderSettings; wanted: boolean }) {
  const { provider, hasKey, needsKey, overriddenBy } = saved;
  const { label } = PROVIDERS[provider];
  const [typedUrl, setTypedUrl] = useDraft<string | null>(`settings:${provider}:url`, null);
  const [apiKey, setApiKey] = useState("");
  const test = useAction("provider_models");
  const save = useAction("save_provider", {
    onSuccess: () => {
      setTypedUrl(null);
      setApiKey("");
      test.reset();
      toast(`Saved ${label}`, "ok");
    },
  });
  const baseUrl = typedUrl ?? saved.baseUrl ?? "";
  const dirty = apiKey.trim() !== "" || baseUrl !== (saved.baseUrl ?? "");
  const keyFromEnvironment = overriddenBy.some(isKeyVariable);
  const submit = () => dirty && save.mutate({ provider, baseUrl, apiKey: apiKey.trim() || null });
  const urlError = save.error?.code === "bad_input" ? save.error.message : null;

  return (
    <section className="card stack" aria-label={label} onKeyDown={onEnter(submit)}>
      <div className="row wrap">
        <h3>{label}</h3>
        {hasKey ? <Badge tone="ok">Has a key</Badge> : needsKey && <Badge>No key</Badge>}
        <span className="grow" />
        {hasKey && !keyFromEnvironment && (
          <RemoveKey owner={label} onConfirm={() => save.mutate({ provider, baseUrl: saved.baseUrl, apiKey: "" })} />
        )}
        <Button
          command={`Test the connection to ${label}`}
          disabled={dirty}
          title={dirty ? "Save first" : "Lists the models, and spends nothing"}
          busy={test.isPending}
          onClick={() => test.mutate({ provider })}
        >
          Test connection
        </Button>
        <Button
          variant={dirty ? "primary" : "default"}
          command={`Save ${label}`}
          disabled={!dirty}
          busy={save.isPending}
          onClick={submit}
        >
          Save
        </Button>
      </div>
      <div className="columns">
        <Field
          label="Base URL"
          hint={provider === "openai" && "For llama.cpp, LM Studio or vLLM: its address, then /v1."}
          error={urlError}
        >
          <TextInput
            mono
            placeholder={saved.defaultBaseUrl}
            disabled={!overriddenBy.every(isKeyVariable)}
            value={baseUrl}
            onChange={setTypedUrl}
          />
        </Field>
        <ApiKeyField
          value={apiKey}
          onChange={setApiKey}
          hasKey={hasKey}
          optional={!needsKey}
          fromEnvironment={keyFromEnvironment}
          autoFocus={wanted}
        />
      </div>
      <Overrides variables={overriddenBy} />
      <ErrorNote error={urlError ? null : (save.error ?? test.error)} />
      {test.data && (
        <Callout tone="ok" title={`Connected: ${test.data.length} ${test.data.length === 1 ? "model" : "models"}`}>
          <p className="settings-models mono">{test.data.join(", ")}</p>
        </Callout>
      )}
    </section>
  );
}
