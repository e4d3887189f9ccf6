import { useState } from "react";
import type { HandCallResult } from "../api";
import { Badge, Button, Callout, CodeBlock, formatMoney, SegmentedControl, sentence } from "../components";
import { Link } from "../shell";

const VIEWS = [
  { value: "text", label: "Text" },
  { value: "structured", label: "Structured" },
] as const;
const DECISIONS = {
  allow: ["ok", "Allowed"],
  ask: ["waiting", "Needs your approval"],
  deny: ["refused", "Denied"],
} as const;

export function CallResult({ result, onReview }: { result: HandCallResult; onReview: () => void }) {
  const { runId, guard, finish, structured } = result;
  const [view, setView] = useState<"text" | "structured">("text");
  const [tone, decision] = guard ? DECISIONS[guard.decision] : [];
  return (
    <section className="card stack" aria-label="Result" aria-live="polite">
      <div className="row wrap">
        {decision && <Badge tone={tone}>{decision}</Badge>}
        {finish.spentUsd !== null && <Badge>Spent {formatMoney(finish.spentUsd)}</Badge>}
        {finish.heldUsd !== null && <Badge tone="waiting">{formatMoney(finish.heldUsd)} stays held</Badge>}
        <span className="grow" />
        {guard?.mandateId && <Link to={{ screen: "mandates", id: guard.mandateId }}>Open the mandate</Link>}
        <Link to={{ screen: "playground", run: runId }}>Open the trace</Link>
      </div>
      {guard && <p className="muted tools-text">{sentence(guard.reason)}.</p>}
      {guard?.decision === "ask" && (
        <div>
          <Button onClick={onReview}>Review the call</Button>
        </div>
      )}
      {finish.error !== null && guard?.decision !== "ask" && guard?.decision !== "deny" && (
        <Callout tone="refused" title={finish.uncertain ? "It may have run" : "It failed"}>
          <p className="tools-text">{sentence(finish.error)}</p>
        </Callout>
      )}
      {structured !== null && <SegmentedControl label="Show" value={view} options={VIEWS} onChange={setView} />}
      {structured !== null && view === "structured" ? (
        <CodeBlock text={JSON.stringify(structured, null, 2)} />
      ) : (
        finish.error === null &&
        (finish.output ? <CodeBlock text={finish.output} /> : <p className="muted">It returned nothing.</p>)
      )}
    </section>
  );
}
