import "./inspector.css";
import { ScanSearch, ShieldAlert, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { type InspectedHeader, type Inspection, useQueryOf } from "../../api";
import { Body, Button, Callout, EmptyState, Field, Loaded, sentence, TextArea } from "../../components";
import { navigate } from "../../shell";
import { Avatar, NotTrusted } from "../MandateCard";
import { clock, withLocalTimes } from "../words";
import { Clock } from "./Clock";
import { InspectedLinkCard } from "./InspectedLinkCard";

export function Inspector({ text, onChange }: { text: string; onChange: (text: string) => void }) {
  const [at, setAt] = useState<number>();
  const hasText = text.trim() !== "";
  const args = { text, at: at === undefined ? null : new Date(at).toISOString() };
  const query = useQueryOf("inspect", args, ["mandates", "identities"], { enabled: hasText, keepPrevious: true });
  return (
    <Body narrow>
      <Field
        label="Token, JWT or header"
        hint="From any SDK. Line breaks, quotes and prefixes do no harm, and nothing is stored."
      >
        <TextArea
          mono
          value={text}
          placeholder="eyJ…"
          onChange={(pasted) => {
            setAt(undefined);
            onChange(pasted);
          }}
        />
      </Field>
      {hasText ? (
        <Loaded query={query}>
          {(inspection) => (
            <>
              <div className="stack">
                <Verdict inspection={inspection} />
                {inspection.header && <Presentation header={inspection.header} />}
                {inspection.links.length > 0 && <Clock inspection={inspection} at={at} onChange={setAt} />}
              </div>
              <Links inspection={inspection} />
            </>
          )}
        </Loaded>
      ) : (
        <EmptyState
          icon={ScanSearch}
          title="See what a token really allows"
          action={<Button onClick={() => navigate({ screen: "mandates" })}>Pick one on the canvas</Button>}
        >
          Paste one above to see its chain, every check, and the exact bytes that were signed.
        </EmptyState>
      )}
    </Body>
  );
}

function Verdict({ inspection: { valid, trusted, reason, unreadable } }: { inspection: Inspection }) {
  const why = sentence(withLocalTimes(reason ?? ""));
  if (!valid) {
    return (
      <Callout tone="refused" title={unreadable ? "Cannot be read" : "Not valid"}>
        {why}
      </Callout>
    );
  }
  return trusted ? (
    <Callout tone="ok" icon={ShieldCheck} title="Valid and trusted">
      Every check passes, and the chain starts at a person you trust.
    </Callout>
  ) : (
    <Callout tone="waiting" icon={ShieldAlert} title="Valid, but not trusted">
      Anyone can sign a flawless chain. {why}
    </Callout>
  );
}

function Presentation({ header: { holder, holderIsGrantee, expired, expiresAt } }: { header: InspectedHeader }) {
  return (
    <Callout tone={holderIsGrantee && !expired ? "neutral" : "refused"} title="Sent as an Aroha-Mandate header">
      Presented by {holder.name}, who {holderIsGrantee ? "holds" : "does not hold"} the last link. The header{" "}
      {expired ? "expired" : "expires"} at {clock(expiresAt)}. Its proof covers one request, so it is not checked here.
    </Callout>
  );
}

function Links({ inspection: { links, trusted, valid } }: { inspection: Inspection }) {
  const root = links[0]?.view;
  if (!root) return null;
  return (
    <div className="inspected-chain">
      <div className="inspected-root row">
        <Avatar party={root.grantor} />
        <strong className="truncate" title={root.grantor.did}>
          {root.grantor.name}
        </strong>
        {root.trusted ? (
          <span className="muted small">{valid ? "trusted root" : "named as the root"}</span>
        ) : (
          <NotTrusted />
        )}
      </div>
      {[...links.entries()].map(([position, link]) => (
        <InspectedLinkCard key={position} number={position + 1} link={link} trusted={trusted} />
      ))}
    </div>
  );
}
