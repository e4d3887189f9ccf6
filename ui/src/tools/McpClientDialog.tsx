import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import {
  act,
  call,
  type MandateView,
  type McpClient,
  type McpOffering,
  type StudioError,
  useQueryOf,
  useStoredMandates,
} from "../api";
import { Button, CodeBlock, CopyButton, Dialog, ErrorNote, Field, Select, sentence, Tabs } from "../components";
import { GrantDialog, type GrantStart } from "../mandates/form/GrantDialog";
import { useDraft } from "../shell";
import "./mcpClient.css";
import { nameOf } from "./mandateName";

const CLIENTS = [
  { value: "claude-desktop", label: "Claude Desktop" },
  { value: "cursor", label: "Cursor" },
  { value: "hermes", label: "Hermes" },
  { value: "openclaw", label: "OpenClaw" },
  { value: "zeroclaw", label: "ZeroClaw" },
] as const;
/** A client's configuration names one mandate, so an hour's would have to be pasted again too soon. */
const LIFETIME = "7d";

const useClient = () => useDraft<McpClient>("tools:client", "claude-desktop", { persist: true });

/** Those that can be acted on here, newest first. */
function useGranted(holder?: string): MandateView[] {
  return useStoredMandates({ only: holder ? { heldBy: holder } : "granted" })
    .mandates.filter(({ canDelegate, trusted, origin }) => canDelegate && trusted && origin !== "default")
    .toSorted((a, b) => (b.issuedAt ?? "").localeCompare(a.issuedAt ?? ""));
}

export function GuardDialog({ server, onClose }: { server: string; onClose: () => void }) {
  const [client] = useClient();
  const mandates = useGranted();
  const [chosen, setChosen] = useState<string>();
  const mandate = mandates.find(({ id, allowed }) =>
    chosen ? id === chosen : allowed?.some((action) => action.startsWith(`${server}/`)),
  );
  const startGrant = async (): Promise<GrantStart> => {
    await act("connect_mcp_server", { server });
    const tools = (await call("mcp_catalog", { server }))?.tools ?? [];
    // The client gets an identity of its own, so that the inbox and the ledger name it.
    const known = (await call("identities", {})).find(({ name, own, revoked }) => name === client && own && !revoked);
    const { did } = known ?? (await act("create_identity", { identity: { name: client, human: false } }));
    return { to: did, grantable: tools.map(({ name }) => ({ id: `${server}/${name}`, kind: "tool", covers: [] })) };
  };
  return (
    <ClientDialog
      title={`Guard ${server} for an MCP client`}
      offering={mandate && { kind: "guard", server, mandate: mandate.id }}
      {...{ mandates, mandate, startGrant, onClose }}
      onChoose={setChosen}
    >
      The client sees only the tools that the mandate allows. Its calls count against the mandate's limits and appear
      among your runs, and those that need a person wait in Approvals.
    </ClientDialog>
  );
}

export function AgentToolDialog({ agent, did, onClose }: { agent: string; did?: string; onClose: () => void }) {
  const mandates = useGranted(did).filter(({ grantee }) => grantee.did === did);
  const [chosen, setChosen] = useState("");
  const mandate = mandates.find(({ id }) => id === chosen);
  return (
    <ClientDialog
      title={`Use ${agent} from an MCP client`}
      offering={{ kind: "agent", agent, mandate: mandate?.id ?? null }}
      without="Default: its own tools, and no money"
      startGrant={async () => ({ to: agent })}
      {...{ mandates, mandate, onClose }}
      onChoose={setChosen}
    >
      The client gets one tool, <code>run</code>, which hands a task to this agent. Each call is a run like any other.
    </ClientDialog>
  );
}

type ClientDialogProps = {
  title: string;
  offering?: McpOffering;
  mandates: MandateView[];
  mandate?: MandateView;
  /** What choosing no mandate means, if that is possible. */
  without?: string;
  startGrant: () => Promise<GrantStart>;
  onChoose: (id: string) => void;
  onClose: () => void;
  children: ReactNode;
};

function ClientDialog(props: ClientDialogProps) {
  const { title, offering, mandates, mandate, without, startGrant, onChoose, onClose, children } = props;
  const [client, setClient] = useClient();
  const granting = useMutation<GrantStart, StudioError>({ mutationFn: startGrant });
  const config = useQueryOf("mcp_client_config", { offering: offering as McpOffering, client }, ["project"], {
    enabled: !!offering,
    keepPrevious: true,
  });
  const shown = offering && !config.error ? config.data : undefined;

  if (granting.data) {
    const granted = (id?: string) => {
      granting.reset();
      if (id) onChoose(id);
    };
    return <GrantDialog start={{ ...granting.data, terms: { ttl: LIFETIME } }} onClose={granted} />;
  }
  const footer = (
    <>
      <Button onClick={onClose}>Done</Button>
      {shown && <CopyButton text={shown.text}>Copy the configuration</CopyButton>}
    </>
  );
  return (
    <Dialog wide title={title} onClose={onClose} footer={footer}>
      <p className="muted">{children}</p>
      <div className="mcp-client-tabs">
        <Tabs label="Client" value={client} options={CLIENTS} onChange={setClient} />
      </div>
      <div className="mcp-client-mandate">
        <Field label="Under the mandate">
          <Select
            value={mandate?.id ?? ""}
            placeholder={without ? undefined : "Choose one, or grant one"}
            options={[
              ...(without ? [{ value: "", label: without }] : []),
              ...mandates.map((one) => ({ value: one.id, label: nameOf(one) })),
            ]}
            onChange={onChoose}
          />
        </Field>
        <Button
          variant={offering ? "default" : "primary"}
          icon={Plus}
          busy={granting.isPending}
          onClick={() => granting.mutate()}
        >
          Grant a mandate
        </Button>
      </div>
      {mandate && <p className="muted small">{mandate.sentence}</p>}
      <ErrorNote error={granting.error ?? (offering && config.error)} />
      {shown && (
        <section className="stack" aria-label="Configuration">
          <p>
            Merge this into <code>{shown.file}</code>. It holds no secret.
          </p>
          <CodeBlock text={shown.text} maxHeight={240} />
          <ul className="mcp-client-notes muted small">
            {shown.notes.map((note) => (
              <li key={note}>{sentence(note)}</li>
            ))}
          </ul>
        </section>
      )}
    </Dialog>
  );
}
