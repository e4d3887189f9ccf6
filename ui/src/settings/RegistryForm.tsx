import { useState } from "react";
import { type RegistrySettings, useAction } from "../api";
import { Button, type Choice, ErrorNote, Field, SegmentedControl, TextInput } from "../components";
import { toast, useDraft } from "../shell";
import { ApiKeyField, isKeyVariable, Overrides, onEnter, RemoveKey } from "./parts";

type Form = { kind: "builtIn" | "other"; url: string; gateway: string };

const KINDS: Choice<Form["kind"]>[] = [
  { value: "builtIn", label: "Built-in hub" },
  { value: "other", label: "Another registry" },
];

export function RegistryForm({ saved }: { saved: RegistrySettings }) {
  const stored: Form = { kind: saved.url ? "other" : "builtIn", url: saved.url ?? "", gateway: saved.gateway ?? "" };
  const [typed, setTyped] = useDraft<Form | null>("settings:registry", null);
  const [apiKey, setApiKey] = useState("");
  const save = useAction("save_registry", {
    onSuccess: () => {
      setTyped(null);
      setApiKey("");
      toast("Saved the registry", "ok");
    },
  });
  const form = typed ?? stored;
  const isOther = form.kind === "other";
  const urlIsFixed = saved.overriddenBy.includes("AROHA_REGISTRY_URL");
  const keyFromEnvironment = saved.overriddenBy.some(isKeyVariable);
  const edited = form.url !== stored.url || form.gateway !== stored.gateway || apiKey.trim() !== "";
  const canSave = isOther ? edited && form.url.trim() !== "" : stored.kind === "other";
  const address = isOther ? { url: form.url, gateway: form.gateway } : { url: null, gateway: null };
  const submit = () => canSave && save.mutate({ address, apiKey: apiKey.trim() || null });

  return (
    <section className="card stack" aria-label="Registry address" onKeyDown={onEnter(submit)}>
      <div className="row wrap">
        <SegmentedControl
          label="Registry"
          value={form.kind}
          options={KINDS.map((kind) => ({ ...kind, disabled: urlIsFixed && kind.value === "builtIn" }))}
          onChange={(kind) => setTyped({ ...form, kind })}
        />
        <span className="grow" />
        {saved.url && saved.hasKey && !keyFromEnvironment && (
          <RemoveKey
            owner={saved.url}
            onConfirm={() => save.mutate({ address: { url: saved.url, gateway: saved.gateway }, apiKey: "" })}
          />
        )}
        <Button variant={canSave ? "primary" : "default"} disabled={!canSave} busy={save.isPending} onClick={submit}>
          Save
        </Button>
      </div>
      {isOther ? (
        <div className="columns">
          <Field label="Registry URL">
            <TextInput mono disabled={urlIsFixed} value={form.url} onChange={(url) => setTyped({ ...form, url })} />
          </Field>
          <Field label="IPFS gateway">
            <TextInput
              mono
              placeholder="Its own /ipfs"
              disabled={!saved.overriddenBy.every(isKeyVariable)}
              value={form.gateway}
              onChange={(gateway) => setTyped({ ...form, gateway })}
            />
          </Field>
          <ApiKeyField
            value={apiKey}
            onChange={setApiKey}
            hasKey={saved.hasKey && form.url === stored.url}
            optional
            fromEnvironment={keyFromEnvironment}
          />
        </div>
      ) : (
        <p className="muted">It runs on this machine while the Studio is open. Nothing published to it goes further.</p>
      )}
      <Overrides variables={saved.overriddenBy} />
      <ErrorNote error={save.error} />
    </section>
  );
}
