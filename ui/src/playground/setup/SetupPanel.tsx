import { TriangleAlert } from "lucide-react";
import { type AgentSummary, type MandateView, useQueryOf } from "../../api";
import { Callout, Checkbox, Field, formatMoney, Select, sentence, TextArea, TextInput } from "../../components";
import { ConformanceButton } from "../../conformance/ConformanceButton";
import { Link, navigate } from "../../shell";
import { describeOverrides, OverrideFields } from "./OverrideFields";
import type { Setup } from "./useSetup";

const ELSEWHERE = "/elsewhere";
const AUTH_KINDS = [
  { value: "", label: "As the agent asks" },
  { value: "none", label: "None" },
  { value: "bearer", label: "Bearer token" },
  { value: "aroha-sig", label: "Signed (aroha-sig)" },
] as const;

const leaveConversation = () => navigate({ screen: "playground" });

export function SetupPanel({ setup, showsOptions }: { setup: Setup; showsOptions: boolean }) {
  const { agent, agents, mandate, mandates, choose, turnTo } = setup;
  const overridden = describeOverrides(setup.choices.overrides);
  const pickAgent = (name: string) => {
    turnTo(name === ELSEWHERE ? { agent: "", isTyped: true } : { agent: name });
    leaveConversation();
  };
  return (
    <section className="setup" aria-label="Setup">
      <div className="setup-columns">
        <Field label="Agent">
          <Select
            value={agent?.name ?? ELSEWHERE}
            options={[...agents.map(agentChoice), { value: ELSEWHERE, label: "Another, by URL or DID…" }]}
            onChange={pickAgent}
          />
        </Field>
        <Field label="Mandate">
          <Select
            value={mandate?.id ?? ""}
            options={[{ value: "", label: "Default mandate" }, ...mandates.map((one) => mandateChoice(one, setup))]}
            onChange={(id) => choose({ mandate: id })}
          />
        </Field>
      </div>
      {agent?.error && (
        <Callout tone="refused" title="Its file has an error">
          {sentence(agent.error.message)} <Link to={{ screen: "agents", name: agent.name }}>Open it</Link>
        </Callout>
      )}
      {setup.isRemote && <RemoteFields setup={setup} />}
      {mandate ? <ChosenMandate mandate={mandate} /> : <DefaultMandate setup={setup} />}
      {overridden && (
        <p className="small">
          Runs with {overridden}.{" "}
          <button type="button" className="link" onClick={() => choose({ overrides: undefined })}>
            Go back to its file
          </button>
        </p>
      )}
      {(showsOptions || setup.contextError) && <Options setup={setup} />}
    </section>
  );
}

function agentChoice({ name, scripted, remote, error }: AgentSummary) {
  const kind = error ? "has an error" : scripted ? "scripted" : remote && "remote";
  return { value: name, label: kind ? `${name} (${kind})` : name };
}

export function mandateChoice({ id, capUsd, allowed, grantor, grantee, state }: MandateView, { isRemote }: Setup) {
  const parts = [
    state !== "live" && "Ended",
    capUsd !== null && formatMoney(capUsd),
    allowed?.join(", "),
    isRemote ? `${grantor.name} → ${grantee.name}` : `from ${grantor.name}`,
  ];
  return { value: id, label: parts.filter(Boolean).join(" · ") };
}

function DefaultMandate({ setup: { agent, isRemote } }: { setup: Setup }) {
  if (isRemote) return <p className="muted small">No mandate is sent, and none is enforced there.</p>;
  return (
    <p className="muted small">
      Its own tools, no money, and your approval before anything that is not read-only.{" "}
      <Link to={{ screen: "mandates", grantTo: agent?.name }}>Grant a mandate</Link>
    </p>
  );
}

function ChosenMandate({ mandate: { id, state, sentence: terms } }: { mandate: MandateView }) {
  const warnings = useQueryOf("mandate", { id }, ["project", "identities"]).data?.warnings;
  return (
    <>
      {state === "revoked" || state === "expired" ? (
        <Callout tone="refused">This mandate is {state}. Choose another to go on.</Callout>
      ) : (
        <p className="muted small">{terms}</p>
      )}
      {warnings?.map((warning) => (
        <p key={warning} className="setup-warning small">
          <TriangleAlert role="img" aria-label="Warning" />
          {sentence(warning)}
        </p>
      ))}
    </>
  );
}

function RemoteFields({ setup: { agent, reference, url, choices, choose } }: { setup: Setup }) {
  const typeAddress = (address: string) => {
    choose({ agent: address, isTyped: true });
    leaveConversation();
  };
  return (
    <>
      <div className="setup-columns">
        {!agent && (
          <Field label="URL or DID">
            <TextInput mono placeholder="http://127.0.0.1:8000" value={reference} onChange={typeAddress} />
          </Field>
        )}
        <Field label="Auth">
          <Select
            value={choices.auth ?? ""}
            options={AUTH_KINDS}
            onChange={(auth) => choose({ auth: auth || undefined })}
          />
        </Field>
      </div>
      {choices.auth === "bearer" && (
        <>
          <Field label="Token">
            <TextInput
              type="password"
              placeholder="Leave empty to use the one kept for this address"
              value={choices.bearer ?? ""}
              onChange={(bearer) => choose({ bearer })}
            />
          </Field>
          {url !== undefined && (
            <Checkbox
              label="Keep it with my keys, for this address only"
              checked={!!choices.keepsBearer}
              onChange={(keepsBearer) => choose({ keepsBearer })}
            />
          )}
        </>
      )}
      <div className="row">
        <ConformanceButton
          url={reference}
          bearer={choices.bearer}
          caller={choices.caller}
          disabled={!reference.trim()}
          inPalette
        />
      </div>
    </>
  );
}

function Options({ setup: { agent, isRemote, choices, choose, contextError } }: { setup: Setup }) {
  const identities = useQueryOf("identities", {}, ["identities"]).data ?? [];
  const callers = identities.filter(({ own, revoked }) => own && !revoked);
  const pickCaller = (did: string) => {
    choose({ caller: did || undefined });
    leaveConversation();
  };
  return (
    <>
      <Field label="Call as">
        <Select
          value={choices.caller ?? ""}
          options={[{ value: "", label: "Myself" }, ...callers.map(({ did, name }) => ({ value: did, label: name }))]}
          onChange={pickCaller}
        />
      </Field>
      <Field label="Context" hint="A JSON object, sent with each message." error={contextError}>
        <TextArea
          mono
          rows={2}
          placeholder='{ "roomId": "trip" }'
          value={choices.context ?? ""}
          onChange={(context) => choose({ context })}
        />
      </Field>
      {isRemote ? (
        <Field label="Capability" hint="Sends a signed protocol message for it, in place of a run.">
          <TextInput mono value={choices.capability ?? ""} onChange={(id) => choose({ capability: id || undefined })} />
        </Field>
      ) : (
        <OverrideFields
          manifest={agent?.manifest}
          value={choices.overrides ?? {}}
          onChange={(overrides) => choose({ overrides })}
        />
      )}
    </>
  );
}
