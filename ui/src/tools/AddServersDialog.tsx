import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type McpImportReview, type McpServerView, type ReviewedServer, type SecretFate, useAction } from "../api";
import {
  Button,
  Callout,
  Checkbox,
  CodeBlock,
  Dialog,
  ErrorNote,
  Field,
  FormDialog,
  SegmentedControl,
  TextArea,
  TextInput,
} from "../components";
import { navigate } from "../shell";
import { reveal } from "../workspace/TrustDialog";

const EXAMPLE_LINE = "npx -y @modelcontextprotocol/server-filesystem ~/notes";
const EXAMPLE = `{
  "mcpServers": {
    "files": { "command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "docs"] }
  }
}`;
const FATES: Record<SecretFate, string> = {
  moves: "moves to your keychain or vault",
  stored: "is stored already, and this server will be given it",
  missing: "has no value yet; set it under Setup",
};

const WAYS = [
  { value: "one", label: "One server" },
  { value: "pasted", label: "From another app" },
] as const;

/** `editing` starts it from that server's definition, to be replaced. */
type Props = { editing?: McpServerView; onClose: () => void };

/** What is typed may hold secrets, so it lives only as long as the dialog. */
export function AddServersDialog({ editing, onClose }: Props) {
  const [way, setWay] = useState<"one" | "pasted">(editing ? "pasted" : "one");
  const [name, setName] = useState("");
  const [line, setLine] = useState("");
  const [pasted, setPasted] = useState(editing ? `${JSON.stringify(editing.name)}: ${editing.definition}` : "");
  const review = useAction("review_mcp_servers");
  const text = way === "one" ? JSON.stringify({ mcpServers: { [name]: line } }) : pasted;
  const [began] = useState(editing?.definition);
  const stale = began !== editing?.definition && (
    <Callout tone="waiting" title="It has changed in mcp.json since you began">
      Saving replaces that change. To keep it, cancel and edit again.
    </Callout>
  );
  if (review.data)
    return (
      <Review
        text={text}
        review={review.data}
        editing={editing}
        warning={stale}
        onBack={review.reset}
        onClose={onClose}
      />
    );

  const isFilled = (way === "one" ? [name, line] : [pasted]).every((typed) => typed.trim());
  const choose = (chosen: typeof way) => {
    review.reset();
    setWay(chosen);
  };
  return (
    <FormDialog
      title={editing ? `Edit ${editing.name}` : "Add servers"}
      wide
      submitLabel="Review"
      disabled={!isFilled}
      busy={review.isPending}
      onSubmit={() => review.mutate({ text })}
      onClose={onClose}
    >
      {!editing && (
        <div className="row">
          <SegmentedControl label="What to add" value={way} options={WAYS} onChange={choose} />
        </div>
      )}
      {way === "one" ? (
        <>
          <Field label="Name" hint={`Mandates name its tools as ${name.trim() || "NAME"}/TOOL.`}>
            <TextInput autoFocus placeholder="files" value={name} onChange={setName} />
          </Field>
          <Field
            label="Command or URL"
            hint="As you would type it, with any VARIABLE=value first."
            error={review.error?.message}
          >
            <TextInput mono placeholder={EXAMPLE_LINE} value={line} onChange={setLine} />
          </Field>
        </>
      ) : (
        <Field
          label="Configuration"
          hint={!editing && "From Claude Desktop, Cursor or VS Code."}
          error={review.error?.message}
        >
          <TextArea mono rows={10} placeholder={EXAMPLE} value={pasted} onChange={setPasted} />
        </Field>
      )}
      <p className="muted small">Nothing is saved or run until you have reviewed it.</p>
    </FormDialog>
  );
}

type ReviewProps = Props & { text: string; review: McpImportReview; warning: ReactNode; onBack: () => void };

function Review({ text, review: { servers, notes }, editing, warning, onBack, onClose }: ReviewProps) {
  const [chosen, setChosen] = useState(() => servers.filter(({ name, exists }) => !exists || name === editing?.name));
  const add = useAction("add_mcp_servers", {
    onSuccess: () => {
      navigate({ screen: "tools", server: chosen[0]?.name });
      onClose();
    },
  });
  const names = (exists: boolean) => chosen.filter((server) => server.exists === exists).map(({ name }) => name);
  const footer = (
    <>
      <Button onClick={onBack}>Back</Button>
      <Button
        variant="primary"
        disabled={chosen.length === 0}
        busy={add.isPending}
        onClick={() => add.mutate({ text, add: names(false), replace: names(true) })}
      >
        Add and trust
      </Button>
    </>
  );
  return (
    <Dialog title="Review these servers" wide footer={footer} onClose={onClose}>
      <p className="muted">
        This goes into mcp.json, beside any keys that only other apps use. A server starts only when it is first used.
      </p>
      {warning}
      {editing?.signedIn && <Callout>Changing it ends your sign-in.</Callout>}
      {notes.map((note) => (
        <Callout key={note}>{note}</Callout>
      ))}
      {servers.map((server) => (
        <Entry
          key={server.name}
          server={server}
          checked={chosen.includes(server)}
          onChange={(checked) => setChosen(servers.filter((one) => (one === server ? checked : chosen.includes(one))))}
        />
      ))}
      <ErrorNote error={add.error} title="Not added" />
    </Dialog>
  );
}

type EntryProps = { server: ReviewedServer; checked: boolean; onChange: (checked: boolean) => void };

function Entry({ server: { name, definition, exists, runsCommand, secrets }, ...choice }: EntryProps) {
  const hints = [exists && "mcp.json has a server of this name.", runsCommand && "It runs a command on this computer."];
  return (
    <section className="card stack" aria-label={name}>
      <Checkbox
        label={<strong>{`${exists ? "Replace" : "Add"} ${reveal(name)}`}</strong>}
        hint={hints.filter(Boolean).join(" ")}
        {...choice}
      />
      <CodeBlock text={reveal(definition)} maxHeight={Number.MAX_SAFE_INTEGER} />
      {secrets.map((secret) => (
        <p key={secret.name} className="row small">
          <KeyRound />
          <span>
            <code>{secret.name}</code> {FATES[secret.fate]}
          </span>
        </p>
      ))}
    </section>
  );
}
