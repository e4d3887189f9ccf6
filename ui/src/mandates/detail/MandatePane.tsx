import "./detail.css";
import { Ban, Copy, FileDown, GitBranch, Globe, Play, ScanSearch, ShieldAlert, TriangleAlert, X } from "lucide-react";
import { useState } from "react";
import { type MandateDetail, useQueryOf } from "../../api";
import { Body, Button, Callout, Header, IconButton, Loaded, Menu, sentence, Tabs } from "../../components";
import { RevocationDialog } from "../../hub/RevocationDialog";
import { navigate, toast, useDraft } from "../../shell";
import { Budget, StateBadge } from "../MandateCard";
import { WorstCaseReport } from "../WorstCase";
import { hasEnded, moneyIn } from "../words";
import { Chain } from "./Chain";
import { Limits } from "./Limits";
import { TemplateDialog } from "./TemplateDialog";
import { type Deciding, WhatIf } from "./WhatIf";

type PaneProps = {
  id: string;
  deciding?: Deciding;
  onDeciding: (link?: Deciding) => void;
  onSelect: (id?: string) => void;
  onDelegate: () => void;
  onRevoke: () => void;
  onInspect: (token: string) => void;
};

export const MANDATE_TOPICS = ["mandates", "identities", "project", "runs"] as const;

const TABS = [
  { value: "limits", label: "Limits" },
  { value: "whatIf", label: "What if" },
  { value: "worstCase", label: "Worst case" },
] as const;

export function MandatePane(props: PaneProps) {
  const { id, onSelect } = props;
  const query = useQueryOf("mandate", { id }, MANDATE_TOPICS, { keepPrevious: true });
  return (
    <section className="screen" aria-label="Selected mandate" inert={query.isPlaceholderData}>
      <Header
        level={2}
        title={query.data?.grantee.name ?? "Mandate"}
        detail={query.data && <StateBadge mandate={query.data} />}
      >
        <IconButton icon={X} label="Close the mandate" onClick={() => onSelect()} />
      </Header>
      <Body>
        <Loaded query={query}>{(mandate) => <Contents {...props} mandate={mandate} />}</Loaded>
      </Body>
    </section>
  );
}

function Contents({ mandate, deciding, onDeciding, onSelect, ...acts }: PaneProps & { mandate: MandateDetail }) {
  const [tab, setTab] = useDraft<(typeof TABS)[number]["value"]>("mandates:tab", "limits");
  const chain = <Chain links={mandate.links} deciding={deciding} onSelect={onSelect} />;
  return (
    <>
      <div className="stack">
        <p className="mandate-sentence">{mandate.sentence}</p>
        {mandate.capUsd !== null && <Budget mandate={mandate} />}
        {!hasEnded(mandate) && mandate.availableUsd < mandate.remainingUsd && (
          <p className="muted small">
            It can really spend only {moneyIn(mandate.currency)(mandate.availableUsd)}: a link above it has no more
            left.
          </p>
        )}
        {mandate.warnings.map((warning) => (
          <Callout key={warning} tone="waiting" icon={mandate.trusted ? TriangleAlert : ShieldAlert}>
            {sentence(warning)}
          </Callout>
        ))}
        <Actions mandate={mandate} {...acts} />
      </div>
      <div className="mandate-tabs">
        <Tabs label="About this mandate" value={tab} options={TABS} onChange={setTab} />
      </div>
      {tab === "limits" && <Limits mandate={mandate}>{chain}</Limits>}
      {tab === "whatIf" && (
        <>
          <WhatIf key={mandate.id} mandate={mandate} onDeciding={onDeciding} />
          {chain}
        </>
      )}
      {tab === "worstCase" && <WorstCaseReport subject={{ mandate: mandate.id }} />}
    </>
  );
}

type ActionsProps = Pick<PaneProps, "onDelegate" | "onRevoke" | "onInspect"> & { mandate: MandateDetail };

function Actions({ mandate, onDelegate, onRevoke, onInspect }: ActionsProps) {
  const [saving, setSaving] = useState(false);
  const [asking, setAsking] = useState(false);
  const agents = useQueryOf("project", {}, ["project", "identities"]).data?.agents;
  const agent = agents?.find(({ identity }) => identity?.party.did === mandate.grantee.did)?.name;
  const copy = async () => {
    await navigator.clipboard.writeText(mandate.chain);
    toast("Token copied");
  };
  return (
    <div className="row wrap mandate-buttons">
      <Button
        icon={Play}
        command="Run in the playground"
        aria-label="Run in the playground"
        title="Run in the playground"
        disabled={mandate.state !== "live" || !mandate.trusted}
        onClick={() => navigate({ screen: "playground", agent, mandate: mandate.id })}
      >
        Run
      </Button>
      <Button
        icon={GitBranch}
        command="Delegate the mandate"
        disabled={!mandate.canDelegate}
        title={mandate.canDelegate ? undefined : "Only a live mandate whose holder's key is here can be delegated"}
        onClick={onDelegate}
      >
        Delegate
      </Button>
      <Button icon={Ban} command="Revoke the mandate" variant="danger" disabled={hasEnded(mandate)} onClick={onRevoke}>
        Revoke
      </Button>
      <Menu
        label="More actions"
        items={[
          { label: "Copy token", icon: Copy, onSelect: copy },
          { label: "Open in the inspector", icon: ScanSearch, onSelect: () => onInspect(mandate.chain) },
          { label: "Save as a template", icon: FileDown, onSelect: () => setSaving(true) },
          { label: "Revocation status", icon: Globe, onSelect: () => setAsking(true) },
        ]}
      />
      {asking && <RevocationDialog id={mandate.id} onClose={() => setAsking(false)} />}
      {saving && <TemplateDialog id={mandate.id} onClose={() => setSaving(false)} />}
    </div>
  );
}
