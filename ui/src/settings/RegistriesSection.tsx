import { Plus } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { type RegistrySettings, type RegistryView, useAction, useQueryOf } from "../api";
import { Badge, Button, Callout, ConfirmDialog, ErrorNote, Id, Loaded, Menu, Section, sentence } from "../components";
import { registryLabel } from "../hub/words";
import { useShortcut } from "../shell";
import { Overrides } from "./parts";
import { PIN_SERVICES, RegistryDialog } from "./RegistryDialog";

export function RegistriesSection({ wanted }: { wanted: boolean }) {
  const settings = useQueryOf("registry_settings", {}, ["settings"]);
  const [adding, setAdding] = useState(false);
  const list = useRef<HTMLDivElement>(null);
  const isShown = wanted && settings.isSuccess;
  useEffect(() => {
    if (isShown) list.current?.scrollIntoView({ block: "center" });
  }, [isShown]);
  useShortcut({ label: "Add a registry", run: () => setAdding(true) });
  return (
    <Section
      title="Registries"
      hint="The current one is searched, published to and asked for keys."
      actions={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add a registry
        </Button>
      }
    >
      <Loaded query={settings}>
        {(all) => (
          <div ref={list} className="stack">
            <Overrides variables={all.overriddenBy} />
            {all.registries.map((registry) => (
              <RegistryRow key={registry.name} registry={registry} settings={all} />
            ))}
          </div>
        )}
      </Loaded>
      {adding && <RegistryDialog onClose={() => setAdding(false)} />}
    </Section>
  );
}

function RegistryRow({ registry, settings }: { registry: RegistryView; settings: RegistrySettings }) {
  const { name, url, pinning, hasKey, checksRevocations, fromEnvironment } = registry;
  const [open, setOpen] = useState<"edit" | "remove">();
  const choose = useAction("choose_registry");
  const remove = useAction("remove_registry");
  const test = useAction("test_registry");
  const close = () => {
    setOpen(undefined);
    test.reset();
  };
  const facts = [
    url ?? "On this machine",
    hasKey && "key saved",
    pinning && `pins at ${PIN_SERVICES[pinning.service]}`,
    checksRevocations && "asked about revocations",
  ];
  const items = [
    { label: "Edit", disabled: fromEnvironment, onSelect: () => setOpen("edit") },
    { label: "Remove", danger: true, disabled: fromEnvironment || !url, onSelect: () => setOpen("remove") },
  ];
  return (
    <section className="card stack" aria-label={registryLabel(registry)}>
      <div className="row">
        <div className="grow">
          <h3 className="truncate">{registryLabel(registry)}</h3>
          <p className="muted small truncate">{facts.filter(Boolean).join(" · ")}</p>
        </div>
        {name === settings.current ? (
          <Badge tone="ok">Current</Badge>
        ) : (
          <Button
            command={`Use ${registryLabel(registry)}`}
            disabled={settings.overriddenBy.includes("AROHA_REGISTRY_URL")}
            busy={choose.isPending}
            onClick={() => choose.mutate({ name })}
          >
            Use
          </Button>
        )}
        {url && (
          <Button
            command={`Test ${registryLabel(registry)}`}
            busy={test.isPending}
            onClick={() => test.mutate({ name })}
          >
            Test
          </Button>
        )}
        <Menu label={`More for ${registryLabel(registry)}`} items={items} />
      </div>
      <ErrorNote error={choose.error ?? test.error} />
      {test.data && (
        <Callout tone={test.data.owner ? "ok" : "neutral"}>
          <p>
            {test.data.owner
              ? `It takes the key of ${test.data.owner}.`
              : `You can search it, but not publish. ${sentence(test.data.keyProblem ?? "")}`}
          </p>
          {test.data.keyHash && (
            <p className="row wrap">
              Key hash, for those who share a private record with you: <Id value={test.data.keyHash} />
            </p>
          )}
        </Callout>
      )}
      {open === "edit" && <RegistryDialog saved={registry} onClose={close} />}
      {open === "remove" && (
        <ConfirmDialog
          title={`Remove ${name}?`}
          confirmLabel="Remove"
          danger
          busy={remove.isPending}
          error={remove.error}
          onConfirm={() => remove.mutate({ name })}
          onClose={close}
        >
          <p>Its keys are deleted from this machine. What you have published there stays.</p>
        </ConfirmDialog>
      )}
    </section>
  );
}
