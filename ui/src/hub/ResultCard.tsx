import { Play } from "lucide-react";
import { useState } from "react";
import { type ResolvedAgent, useAction, useQueryOf } from "../api";
import {
  Badge,
  Body,
  Button,
  CodeBlock,
  ConfirmDialog,
  Details,
  Header,
  Id,
  Loaded,
  Section,
  shorten,
  Time,
} from "../components";
import { navigate, toast } from "../shell";
import { RegistryAddress } from "./RegistryAddress";

const WHOLE = 200;

export function ResultCard({ did }: { did: string }) {
  const resolved = useQueryOf("resolve_agent", { did }, ["hub"]);
  const identity = useQueryOf("identities", {}, ["identities"]).data?.find((known) => known.did === did);
  const [withdrawing, setWithdrawing] = useState(false);
  const withdraw = useAction("withdraw", {
    onSuccess: () => {
      navigate({ screen: "hub" }, { replace: true });
      toast("Withdrawn from the registry", "ok");
    },
  });
  const verified = resolved.error ? undefined : resolved.data;
  const title = stated(verified, "name") ?? identity?.name ?? shorten(did);

  return (
    <>
      <Header title={title} detail={identity?.own && "Yours"}>
        {identity?.own && (
          <Button variant="danger" onClick={() => setWithdrawing(true)}>
            Withdraw
          </Button>
        )}
        <Button
          variant="primary"
          icon={Play}
          disabled={!verified}
          onClick={() => navigate({ screen: "playground", agent: did })}
        >
          Try in playground
        </Button>
      </Header>
      <Body narrow>
        <Loaded query={resolved}>{(agent) => <Record agent={agent} />}</Loaded>
        <RegistryAddress />
      </Body>
      {withdrawing && (
        <ConfirmDialog
          title={`Withdraw ${title}?`}
          confirmLabel="Withdraw"
          danger
          busy={withdraw.isPending}
          error={withdraw.error}
          onConfirm={() => withdraw.mutate({ did })}
          onClose={() => setWithdrawing(false)}
        >
          <p>
            The registry stops listing it. Anyone who has the manifest's CID may still read it, and its server keeps
            running.
          </p>
        </ConfirmDialog>
      )}
    </>
  );
}

function Record({ agent }: { agent: ResolvedAgent }) {
  const { record, manifest } = agent;
  const id = (value: string | null) => value && <Id value={value} length={WHOLE} />;
  return (
    <>
      <Details
        items={{
          Description: stated(agent, "description"),
          DID: id(record.did),
          "Public key": id(record.publicKeyB64),
          "Manifest CID": id(record.manifestCID),
          Endpoint: id(record.endpointUrl),
          Capabilities: record.capabilityIds.join(", ") || null,
          Published: record.registeredAt !== null && <Time value={record.registeredAt} />,
        }}
      />
      <Section
        title="Manifest"
        hint="It matches the record's CID, DID and key. That shows it is unaltered, not that it is true."
        actions={<Badge tone="ok">Verified</Badge>}
      >
        <CodeBlock text={JSON.stringify(manifest, null, 2)} maxHeight={320} />
      </Section>
    </>
  );
}

/** A stranger's manifest may have any shape. */
function stated(agent: ResolvedAgent | undefined, member: string): string | undefined {
  const value: unknown = Object(agent?.manifest)[member];
  return typeof value === "string" && value !== "" ? value : undefined;
}
