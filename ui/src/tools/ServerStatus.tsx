import { KeyRound, LogIn, ShieldQuestion } from "lucide-react";
import { type McpServerView, useAction } from "../api";
import { Badge, Button, Callout, CopyButton, ErrorNote, sentence, type Tone } from "../components";

const STATES: Record<McpServerView["state"]["kind"], [string, Tone]> = {
  stopped: ["Not connected", "neutral"],
  starting: ["Starting", "waiting"],
  running: ["Connected", "ok"],
  outdated: ["Changed", "waiting"],
  unauthorized: ["No access", "waiting"],
  signingIn: ["Signing in", "waiting"],
  failed: ["Failed", "refused"],
};

const missingSecrets = ({ secrets }: McpServerView) => Object.keys(secrets).filter((name) => !secrets[name]);

export function ServerBadge({ server }: { server: McpServerView }) {
  if (server.problem) return <Badge tone="refused">Broken</Badge>;
  if (!server.trusted)
    return (
      <Badge tone="waiting" icon={ShieldQuestion}>
        Not trusted
      </Badge>
    );
  const [label, tone] = STATES[server.state.kind];
  return tone === "neutral" ? label : <Badge tone={tone}>{label}</Badge>;
}

type NoticeProps = {
  server: McpServerView;
  error?: { message: string } | null;
  onOpen: (tab: "log" | "setup") => void;
};

/** What stands between the user and this server, with the way past it. */
export function ServerNotice({ server, error, onOpen }: NoticeProps) {
  const { name, state } = server;
  const signIn = useAction("mcp_sign_in");
  const cancel = useAction("stop_mcp_server");
  const [missing] = missingSecrets(server);
  const signInButton = (
    <Button
      icon={LogIn}
      command="Sign in to the server"
      busy={signIn.isPending}
      onClick={() => signIn.mutate({ server: name })}
    >
      Sign in
    </Button>
  );

  if (state.kind === "signingIn")
    return (
      <Callout
        tone="waiting"
        title="Finish signing in, in your browser"
        action={
          <Button command="Cancel the sign-in" onClick={() => cancel.mutate({ server: name })}>
            Cancel the sign-in
          </Button>
        }
      >
        <div className="row">
          <code className="tools-url">{state.url}</code>
          <CopyButton text={state.url} label="Copy the address" />
        </div>
      </Callout>
    );
  if (state.kind === "unauthorized")
    return (
      <>
        <Callout
          tone="waiting"
          icon={KeyRound}
          title="This server refused access"
          action={server.canSignIn ? signInButton : <Button onClick={() => onOpen("setup")}>Open Setup</Button>}
        >
          {server.canSignIn ? "Sign in with your browser." : "Check the credential that it is sent."}
        </Callout>
        {signIn.error?.code !== "refused" && <ErrorNote error={signIn.error} />}
      </>
    );
  if (state.kind === "failed")
    return (
      <Callout
        tone="refused"
        action={signIn.isError ? signInButton : <Button onClick={() => onOpen("log")}>Show the log</Button>}
      >
        <p className="tools-text">{sentence(state.message)}</p>
      </Callout>
    );
  if (state.kind === "outdated")
    return <Callout tone="waiting">Its entry in mcp.json has changed. Restart it to use the new one.</Callout>;
  if (state.kind !== "stopped") return null;
  return missing ? (
    <Callout tone="waiting" icon={KeyRound} action={<Button onClick={() => onOpen("setup")}>Open Setup</Button>}>
      The secret <code>{missing}</code> has no value.
    </Callout>
  ) : (
    <ErrorNote error={error} />
  );
}
