import { Play, Plus } from "lucide-react";
import { useState } from "react";
import { type RegistryRecord, useQueryOf } from "../../api";
import { Badge, Body, Button, Details, Header, Loaded, Section, shorten, Time } from "../../components";
import { ConformanceButton } from "../../conformance/ConformanceButton";
import { navigate, useShortcut } from "../../shell";
import { stated } from "../words";
import { AddSubAgentDialog } from "./AddSubAgentDialog";
import { OwnerSection } from "./OwnerSection";
import { Chips, Manifest, Unresolved, wholeId } from "./parts";

export function AgentCard({ did }: { did: string }) {
  const resolved = useQueryOf("resolve_agent", { did }, ["hub"]);
  const identity = useQueryOf("identities", {}, ["identities"]).data?.find((known) => known.did === did);
  const [adding, setAdding] = useState(false);
  const verified = resolved.error ? undefined : resolved.data;
  const title = stated(verified?.manifest, "name") ?? identity?.name ?? shorten(did);
  const tryIt = () => navigate({ screen: "playground", agent: did });
  useShortcut({ label: "Try in playground", shortcut: "run", run: tryIt, enabled: !!verified });
  useShortcut({ label: "Add as sub-agent", run: () => setAdding(true), enabled: !!verified });

  return (
    <>
      <Header level={2} title={title}>
        <Button icon={Plus} disabled={!verified} onClick={() => setAdding(true)}>
          Add as sub-agent
        </Button>
        <Button variant="primary" icon={Play} disabled={!verified} onClick={tryIt}>
          Try in playground
        </Button>
      </Header>
      <Body narrow>
        {resolved.error ? (
          <Unresolved query={resolved} />
        ) : (
          <Loaded query={resolved}>
            {({ record, manifest }) => (
              <>
                <Record record={record} manifest={manifest} />
                <Standing record={record} />
              </>
            )}
          </Loaded>
        )}
        {identity?.own && !resolved.isPending && (
          <OwnerSection
            kind="agent"
            did={did}
            title={title}
            visibility={verified?.record.visibility}
            canRotate={identity.kind === "named"}
          />
        )}
        {verified && <Manifest manifest={verified.manifest} matches="CID, DID and key" />}
      </Body>
      {adding && <AddSubAgentDialog did={did} title={title} onClose={() => setAdding(false)} />}
    </>
  );
}

function Record({ record, manifest }: { record: RegistryRecord; manifest: unknown }) {
  const listed: unknown = Object(manifest).capabilities;
  const capabilities = Array.isArray(listed) ? listed.flatMap((capability) => stated(capability, "id") ?? []) : [];
  return (
    <Details
      items={{
        Description: stated(manifest, "description"),
        Capabilities: capabilities.length > 0 && <Chips names={capabilities} />,
        Endpoint: wholeId(stated(manifest, "endpoint") ?? record.endpointUrl),
        DID: wholeId(record.did),
        "Public key": wholeId(record.publicKeyB64),
        "Key changed": record.keyRotatedAt !== null && <Time value={record.keyRotatedAt} />,
        "Manifest CID": wholeId(record.manifestCID),
        Published: record.registeredAt !== null && (
          <>
            <Time value={record.registeredAt} />
            {record.publishedBy && ` by ${record.publishedBy}`}
          </>
        ),
      }}
    />
  );
}

function Standing({ record: { did, reputationScore } }: { record: RegistryRecord }) {
  const own = useQueryOf("reputation", { who: did }, ["sagas"]).data;
  const score = (value: number) => `${value.toLocaleString("en-US")} of 10,000`;
  const dealings = own && own.committed + own.compensated + own.failed;
  return (
    <Section title="Reputation" actions={<ConformanceButton url={did} variant="ghost" inPalette />}>
      <Details
        items={{
          "In your sagas":
            own &&
            (dealings
              ? `${score(own.score)}: ${own.committed} committed, ${own.compensated} undone, ${own.failed} failed`
              : "You have not dealt with it yet"),
          "At the registry": reputationScore !== null && (
            <span className="row wrap">
              {score(reputationScore)} <Badge>Its word alone</Badge>
            </span>
          ),
        }}
      />
    </Section>
  );
}
