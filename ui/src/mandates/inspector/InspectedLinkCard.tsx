import { Check, X } from "lucide-react";
import type { ChainRule, InspectedLink } from "../../api";
import { Badge, Callout, CodeBlock, Details, Id, sentence } from "../../components";
import { Narrowed } from "../MandateCard";
import { FORMS, KINDS, withLocalTimes } from "../words";

const RULES: Record<ChainRule, string> = {
  uniqueId: "Unique id",
  signature: "Signature",
  grantee: "Holder's key",
  lineage: "Place in the chain",
  narrowing: "Only narrows",
  time: "In date",
  revocation: "Not revoked",
};

/** A passed check is green only when the whole chain is `trusted`. */
export function InspectedLinkCard({
  number,
  link,
  trusted,
}: {
  number: number;
  link: InspectedLink;
  trusted: boolean;
}) {
  const { view, checks } = link;
  const faults = checks.flatMap(({ rule, fault }) => (fault ? [{ rule, ...fault }] : []));
  return (
    <>
      <div className="inspected-edge">{number > 1 && <Narrowed changes={view.changes} />}</div>
      <section className="card stack" aria-label={`Link ${number}`} data-faulty={faults.length > 0 || undefined}>
        <div className="row">
          <span className="mandate-link-number">{number}</span>
          <p className="mandate-sentence grow">{view.sentence}</p>
          <Badge>{FORMS[view.form]}</Badge>
        </div>
        <ul className="inspected-checks">
          {checks.map(({ rule, fault }) => (
            <li key={rule} aria-label={`${RULES[rule]}: ${fault ? "failed" : "passed"}`}>
              <Badge tone={fault ? "refused" : trusted ? "ok" : "neutral"} icon={fault ? X : Check}>
                {RULES[rule]}
              </Badge>
            </li>
          ))}
        </ul>
        {faults.map(({ rule, field, message }) => (
          <Callout key={rule} tone="refused">
            {field && <code>{field}: </code>}
            {sentence(withLocalTimes(message))}
          </Callout>
        ))}
        <details>
          <summary>Body and signed bytes</summary>
          <div className="stack">
            <Details
              items={{
                Kind: KINDS[view.kind],
                "Signed by": <Id value={view.grantor.did} length={60} />,
                "Held by": <Id value={view.grantee.did} length={60} />,
                Signature: <Id value={link.signature} length={60} />,
              }}
            />
            <h3>Body</h3>
            <CodeBlock text={link.body} />
            <h3>Signed bytes</h3>
            <CodeBlock text={link.signed} />
          </div>
        </details>
      </section>
    </>
  );
}
