import { Bot, ShieldCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { type Effect, type Reach, type RiskKind, useQueryOf, type WorstCaseSubject } from "../api";
import {
  Badge,
  Body,
  Button,
  Callout,
  counted,
  EmptyState,
  Field,
  formatMoney,
  Loaded,
  Section,
  Select,
  sentence,
} from "../components";
import { HijackButton } from "../hijack/HijackButton";
import { Link, navigate } from "../shell";
import { clock } from "./words";

const RISKS: Record<RiskKind, string> = {
  aroundTheGuard: "Can get around the guard",
  notEnforced: "Not enforced",
  notCapped: "Not capped",
  unlimited: "Unlimited",
};
const EFFECTS: Record<Effect, string> = {
  readOnly: "only reads",
  reversible: "can be undone",
  irreversible: "cannot be undone",
};

export function AgentWorstCase({ agent, onGrant }: { agent?: string; onGrant: (agent: string) => void }) {
  const project = useQueryOf("project", {}, ["project", "identities"]);
  return (
    <Loaded query={project}>
      {({ agents }) => {
        const names = agents.filter(({ manifest }) => manifest).map(({ name }) => name);
        const chosen = agent ?? names[0];
        if (!chosen) {
          const action = <Button onClick={() => navigate({ screen: "agents" })}>Go to Agents</Button>;
          return (
            <EmptyState icon={Bot} title="No agents yet" action={action}>
              Add one, and this shows the most that it could do.
            </EmptyState>
          );
        }
        return (
          <Body narrow>
            <Field label="Agent" hint="The most that it could still do, even if its model were hijacked.">
              <Select
                value={chosen}
                options={names.map((name) => ({ value: name, label: name }))}
                onChange={(agent) => navigate({ screen: "mandates", view: "worstCase", agent }, { replace: true })}
              />
            </Field>
            <WorstCaseReport subject={{ agent: chosen }}>
              <EmptyState
                icon={ShieldCheck}
                title={`${chosen} holds no live mandate`}
                action={
                  <>
                    <Button onClick={() => onGrant(chosen)}>Grant it a mandate</Button>
                    <HijackButton agent={chosen} />
                  </>
                }
              >
                It can spend nothing. A run that names no mandate gets its declared tools and no money.
              </EmptyState>
            </WorstCaseReport>
          </Body>
        );
      }}
    </Loaded>
  );
}

/** `children` stands in when no live, trusted mandate counts. */
export function WorstCaseReport({ subject, children }: { subject: WorstCaseSubject; children?: ReactNode }) {
  const query = useQueryOf("worst_case", { subject }, ["mandates", "project", "identities"]);
  return (
    <Loaded query={query}>
      {({ mandates, canSpendUsd, until, reach, risks }) => {
        if (!until)
          return children ?? <p className="muted">It is not both live and trusted, so it allows nothing here.</p>;
        return (
          <>
            <section className="card row wrap" aria-label="Most it can spend">
              <div className="mandate-most">
                <p className="muted small">Through the guard, it can still spend at most</p>
                <p className="figure numeric">{formatMoney(canSpendUsd)}</p>
                <p className="muted">
                  and reach {counted(reach.length, "action")}, until {clock(until)}
                </p>
              </div>
              <HijackButton {...subject} />
            </section>
            <Section title="Risks">
              {risks.length === 0 && <p className="muted">Nothing in its reach is unlimited, uncapped or unguarded.</p>}
              {risks.map(({ kind, text }) => (
                <Callout
                  key={text}
                  tone={kind === "aroundTheGuard" ? "refused" : "waiting"}
                  icon={TriangleAlert}
                  title={RISKS[kind]}
                >
                  {sentence(text)}
                </Callout>
              ))}
            </Section>
            {reach.length > 0 && (
              <Section title="What it can reach">
                <ul className="mandate-list mandate-reach card">
                  {reach.map((reached) => (
                    <Reached key={`${reached.by} ${reached.action}`} {...reached} />
                  ))}
                </ul>
              </Section>
            )}
            {"agent" in subject && (
              <Section title="Under these mandates" hint="A budget that two of them share counts once.">
                <ul className="mandate-list">
                  {mandates.map(({ id, sentence }) => (
                    <li key={id}>
                      <Link to={{ screen: "mandates", id }}>{sentence}</Link>
                    </li>
                  ))}
                </ul>
              </Section>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Reached({ action, by, asksFirst, effect, costsMoney, until }: Reach) {
  return (
    <li className="row">
      <div className="grow">
        <code>{action}</code>
        <p className="muted small">
          By {by} · {action.startsWith("agent:") ? "delegates" : EFFECTS[effect]} · until {clock(until)}
        </p>
      </div>
      {costsMoney && <Badge>Spends</Badge>}
      {asksFirst && <Badge tone="waiting">Asks first</Badge>}
    </li>
  );
}
