import { type RecordKind, useQueryOf } from "../../api";
import { Body, Details, Header, Loaded, shorten, Time } from "../../components";
import { OwnerSection } from "./OwnerSection";
import { Chips, Manifest, Unresolved, wholeId } from "./parts";

export function ResourceCard({ kind, did }: { kind: RecordKind; did: string }) {
  const resolved = useQueryOf("resolve_resource", { kind, did }, ["hub"]);
  const title = resolved.data?.name ?? shorten(did);
  return (
    <>
      <Header level={2} title={title} detail={kind === "mcp" ? "MCP server" : "Skill"} />
      <Body narrow>
        {resolved.error ? (
          <Unresolved query={resolved} />
        ) : (
          <Loaded query={resolved}>
            {(record) => (
              <>
                <Details
                  items={{
                    Description: record.description || null,
                    Type: record.skillType,
                    Tools: record.toolIds.length > 0 && <Chips names={record.toolIds} />,
                    Endpoint: wholeId(record.endpointUrl),
                    DID: wholeId(record.did),
                    "Manifest CID": wholeId(record.manifestCID),
                    Published: record.registeredAt !== null && <Time value={record.registeredAt} />,
                  }}
                />
                {record.mine !== false && (
                  <OwnerSection kind={kind} did={did} title={title} visibility={record.visibility} />
                )}
                {record.manifest !== null && <Manifest manifest={record.manifest} matches="CID and DID" />}
              </>
            )}
          </Loaded>
        )}
      </Body>
    </>
  );
}
