import { Bot, Globe, User } from "lucide-react";
import { type Identity, useAction, useQueryOf } from "../api";
import { Badge, Button, counted, ErrorNote, List, ListRow } from "../components";
import { navigate } from "../shell";
import { KINDS, roleOf } from "./kinds";

export function IdentityList({ identities, selected }: { identities: Identity[]; selected?: string }) {
  const groups = { Yours: identities.filter(({ own }) => own), Trusted: identities.filter(({ own }) => !own) };
  return (
    <>
      <List label="Identities">
        {Object.entries(groups)
          .filter(([, members]) => members.length > 0)
          .flatMap(([title, members]) => [
            <div key={title} className="list-heading" role="presentation">
              {title}
            </div>,
            ...members.map((identity) => (
              <ListRow
                key={identity.did}
                icon={identity.human ? User : identity.own ? Bot : Globe}
                title={identity.name}
                detail={`${roleOf(identity)} · ${KINDS[identity.kind].label.toLowerCase()}`}
                trailing={
                  (identity.forked || identity.revoked) && (
                    <Badge tone={identity.forked ? "refused" : "neutral"}>
                      {identity.forked ? "Forked" : "Revoked"}
                    </Badge>
                  )
                }
                selected={identity.did === selected}
                onSelect={() => navigate({ screen: "identities", did: identity.did })}
              />
            )),
          ])}
      </List>
      <AgentsWithoutIdentity />
    </>
  );
}

function AgentsWithoutIdentity() {
  const project = useQueryOf("project", {}, ["project", "identities"]);
  const make = useAction("make_agent_identity");
  const lacking =
    project.data?.agents.filter(({ manifest, remote, identity }) => manifest && !remote && !identity) ?? [];
  if (lacking.length === 0) return null;
  const makeAll = async () => {
    for (const { name } of lacking) await make.mutateAsync({ name });
  };
  return (
    <div className="stack identities-lacking">
      <p className="muted small">
        {counted(lacking.length, "agent of this project has", "agents of this project have")} no identity yet:{" "}
        {lacking.map(({ name }) => name).join(", ")}.
      </p>
      <ErrorNote error={make.error} />
      {/* The note above shows a failure. */}
      <Button
        icon={Bot}
        command="Make agent identities"
        busy={make.isPending}
        onClick={() => makeAll().catch(() => {})}
      >
        Make agent identities
      </Button>
    </div>
  );
}
