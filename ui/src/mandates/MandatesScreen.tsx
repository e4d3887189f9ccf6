import "./mandates.css";
import { Plus } from "lucide-react";
import { useState } from "react";
import { FOREMOST_MANDATES, useQueryOf } from "../api";
import { Button, Header, Loaded, Panes, ViewSwitch } from "../components";
import { navigate, useDraft, useParams, useShortcut } from "../shell";
import { Canvas } from "./canvas/Canvas";
import { MandatePane } from "./detail/MandatePane";
import { RevokeDialog } from "./detail/RevokeDialog";
import type { Deciding } from "./detail/WhatIf";
import { GrantDialog, type GrantStart } from "./form/GrantDialog";
import { Inspector } from "./inspector/Inspector";
import { useMandates } from "./useMandates";
import { AgentWorstCase } from "./WorstCase";

type View = "canvas" | "inspector" | "worstCase";

declare module "../shell/router" {
  interface ScreenParams {
    mandates: { id?: string; grantTo?: string; view?: View; agent?: string };
  }
}

const VIEWS = [
  { value: "canvas", label: "Canvas" },
  { value: "inspector", label: "Inspector" },
  { value: "worstCase", label: "Worst case" },
] as const;

export function MandatesScreen() {
  const { id, grantTo, view = "canvas", agent } = useParams("mandates");
  const [limit, setLimit] = useState(FOREMOST_MANDATES);
  const mandates = useMandates(limit);
  const stored = useQueryOf("count_mandates", {}, ["mandates"]).data ?? 0;
  const identities = useQueryOf("identities", {}, ["identities"]);
  const [started, setStarted] = useState<GrantStart>();
  const [revoking, setRevoking] = useState<string>();
  const [deciding, setDeciding] = useState<Deciding>();
  const [pasted, setPasted] = useDraft("mandates:pasted", "");

  const granting = started ?? (grantTo === undefined ? undefined : { to: grantTo });
  const select = (id?: string) => navigate({ screen: "mandates", id }, { replace: true });
  const show = (view: View) => navigate({ screen: "mandates", id, agent, view });
  const closeForm = (issued?: string) => {
    setStarted(undefined);
    if (issued || grantTo !== undefined) select(issued ?? id);
  };
  useShortcut({ label: "Inspect a token", run: () => show("inspector") });

  const pane = view === "canvas" && id && (
    <MandatePane
      id={id}
      deciding={deciding}
      onDeciding={setDeciding}
      onSelect={select}
      onDelegate={() => setStarted({ parent: id })}
      onRevoke={() => setRevoking(id)}
      onInspect={(token) => {
        setPasted(token);
        show("inspector");
      }}
    />
  );
  return (
    <Panes id="mandates" inspector={pane}>
      <Header title="Mandates">
        <ViewSwitch value={view} options={VIEWS} onChange={show} />
        <Button
          className="mandate-grant"
          variant="primary"
          icon={Plus}
          shortcut="create"
          command="Grant a mandate"
          onClick={() => setStarted({})}
        >
          <span>New mandate</span>
        </Button>
      </Header>
      {view === "inspector" && <Inspector text={pasted} onChange={setPasted} />}
      {view === "worstCase" && <AgentWorstCase agent={agent} onGrant={(to) => setStarted({ to })} />}
      {view === "canvas" && (
        <Loaded query={mandates}>
          {() => (
            <Loaded query={identities}>
              {(known) => (
                <Canvas
                  limit={limit}
                  stored={stored}
                  onShowMore={() => setLimit(limit * 10)}
                  identities={known}
                  selected={id}
                  deciding={deciding}
                  onSelect={select}
                  onGrant={setStarted}
                  onRevoke={setRevoking}
                />
              )}
            </Loaded>
          )}
        </Loaded>
      )}
      {granting && <GrantDialog start={granting} onClose={closeForm} />}
      {revoking && <RevokeDialog id={revoking} onClose={() => setRevoking(undefined)} />}
    </Panes>
  );
}
