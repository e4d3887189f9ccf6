import { KeyRound } from "lucide-react";
import { type AgentSummary, useAction } from "../api";
import { Badge, Button, ErrorNote, Id } from "../components";

export function IdentityRow({ agent: { name, identity, remote } }: { agent: AgentSummary }) {
  const make = useAction("make_agent_identity");
  const missing = remote ? "No mandate can name it until it has a DID" : "No key until first used";
  return (
    <section className="card stack agents-identity" aria-label="Identity">
      <div className="row">
        <KeyRound className="muted" />
        <span className="grow muted">{identity ? <Id value={identity.party.did} length={36} /> : missing}</span>
        {identity?.standIn && (
          <Badge tone="waiting" icon={KeyRound}>
            Stand-in
          </Badge>
        )}
        {!identity && !remote && (
          <Button command="Make the agent's identity" busy={make.isPending} onClick={() => make.mutate({ name })}>
            Make its identity
          </Button>
        )}
      </div>
      {identity?.standIn && (
        <p className="muted small">
          The key of the DID in its file is not on this machine. This identity answers for it here, and never publishes.
        </p>
      )}
      <ErrorNote error={make.error} />
    </section>
  );
}
