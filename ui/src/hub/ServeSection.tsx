import { Radio, Square } from "lucide-react";
import { useState } from "react";
import { AUTH_KINDS } from "../agents/auth";
import { type AuthKind, type MandateView, type Serving, useAction, useStoredMandates } from "../api";
import { Badge, Button, Details, ErrorNote, Field, formatMoney, Id, Section, Select, TextInput } from "../components";
import { ConformanceButton } from "../conformance/ConformanceButton";
import { Link, useDraft, useShortcut } from "../shell";

const ADMITS: Record<AuthKind, string> = {
  "aroha-sig": "Admits identities you trust, and holders of a chain from a person you trust.",
  bearer: "Admits anyone who sends the token.",
  none: "Admits any program on this machine.",
};
const HIGHEST_PORT = 65535;

type Props = { name: string; did?: string; statedAuth: AuthKind; serving?: Serving };

export function ServeSection({ name, did, statedAuth, serving }: Props) {
  const { mandates } = useStoredMandates({ only: { heldBy: did ?? "" }, including: serving?.mandateId ?? undefined });
  const held = mandates.filter(({ grantee }) => grantee.did === did);
  return (
    <Section
      title="Serve"
      hint="On this machine only, until you stop it or quit."
      actions={serving && <Badge tone="ok">Serving</Badge>}
    >
      {serving ? (
        <Served serving={serving} mandate={mandates.find(({ id }) => id === serving.mandateId)} />
      ) : (
        <ServeForm name={name} statedAuth={statedAuth} held={held} />
      )}
    </Section>
  );
}

function Served({ serving, mandate }: { serving: Serving; mandate?: MandateView }) {
  const stop = useAction("stop_serving");
  const id = serving.mandateId;
  const stopIt = () => stop.mutate({ agent: serving.agent });
  useShortcut({ label: "Stop serving", shortcut: "stop", run: stopIt });
  return (
    <div className="card stack">
      <Details
        items={{
          URL: <Id value={serving.url} length={80} />,
          DID: <Id value={serving.did} length={44} />,
          Callers: ADMITS[serving.auth],
          "Standing mandate": id ? (
            <Link to={{ screen: "mandates", id }}>{mandate ? describe(mandate) : id}</Link>
          ) : (
            "Default: its own tools, and no money"
          ),
        }}
      />
      <ErrorNote error={stop.error} />
      <div className="row wrap">
        <Button icon={Square} busy={stop.isPending} shortcut="stop" onClick={stopIt}>
          Stop serving
        </Button>
        <ConformanceButton url={serving.url} inPalette />
      </div>
    </div>
  );
}

function ServeForm({ name, statedAuth, held }: { name: string; statedAuth: AuthKind; held: MandateView[] }) {
  const [form, setForm] = useDraft<{ auth?: AuthKind; port: string; mandate: string }>(`hub:serve:${name}`, {
    port: "",
    mandate: "",
  });
  const [bearer, setBearer] = useState("");
  const serve = useAction("serve");
  const auth = form.auth ?? statedAuth;
  const port = form.port.trim();
  const badPort = !/^\d*$/.test(port) || Number(port) > HIGHEST_PORT;
  const lacksToken = serve.error?.code === "bad_input" && auth === "bearer" && !serve.variables?.request.bearer?.trim();
  const usable = held.filter(({ state, trusted, origin }) => state === "live" && trusted && origin !== "default");
  const mandates = [
    { value: "", label: "Default: its own tools, and no money" },
    ...usable.map((mandate) => ({ value: mandate.id, label: describe(mandate) })),
  ];
  const request = {
    agent: name,
    auth,
    port: port ? Number(port) : undefined,
    bearer: auth === "bearer" ? bearer : undefined,
    mandate: form.mandate || undefined,
  };
  const start = () => badPort || serve.mutate({ request });
  useShortcut({ label: "Start serving", run: start });

  return (
    <form
      className="card stack"
      onSubmit={(event) => {
        event.preventDefault();
        start();
      }}
    >
      <div className="columns">
        <Field label="Authentication" hint={ADMITS[auth]}>
          <Select value={auth} options={AUTH_KINDS} onChange={(auth) => setForm({ ...form, auth })} />
        </Field>
        {auth === "bearer" && (
          <Field
            label="Bearer token"
            hint="It is not stored."
            error={lacksToken ? "choose the token that callers must send" : null}
          >
            <TextInput type="password" value={bearer} onChange={setBearer} />
          </Field>
        )}
        <Field label="Port" error={badPort ? `a port is a whole number up to ${HIGHEST_PORT}` : null}>
          <TextInput
            inputMode="numeric"
            placeholder="As last time, or any free one"
            value={form.port}
            onChange={(port) => setForm({ ...form, port })}
          />
        </Field>
      </div>
      <Field label="Standing mandate" hint="Shared by all callers who bring no mandate of their own.">
        <Select value={form.mandate} options={mandates} onChange={(mandate) => setForm({ ...form, mandate })} />
      </Field>
      <ErrorNote error={lacksToken ? null : serve.error} />
      <Button type="submit" variant="primary" icon={Radio} busy={serve.isPending}>
        Start serving
      </Button>
    </form>
  );
}

function describe({ grantor, capUsd, availableUsd, allowed }: MandateView) {
  const money = capUsd !== null && `${formatMoney(availableUsd)} left of ${formatMoney(capUsd)}`;
  return [`From ${grantor.name}`, money, allowed?.join(", ")].filter(Boolean).join(" · ");
}
