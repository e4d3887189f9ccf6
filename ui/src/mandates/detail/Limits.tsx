import { Fragment, type ReactNode } from "react";
import type { MandateDetail, MandateOrigin, Terms } from "../../api";
import { Details, Id, Section, Time } from "../../components";
import { labelOf, limits } from "../limits";
import { FORMS, KINDS, limitInWords, moneyIn, valueInWords } from "../words";

const ORIGINS: Record<MandateOrigin, string> = {
  granted: "Signed by hand",
  delegated: "Delegated during a run",
  default: "Automatic, for a run that named no mandate",
  received: "Received from a caller",
};

/** What a mandate narrowed, every limit that it sets with what is used of it, and where it came from. */
export function Limits({ mandate, children }: { mandate: MandateDetail; children: ReactNode }) {
  const { changes, terms, parentId, origin, issuedAt } = mandate;
  const set = (Object.keys(limits) as (keyof Terms)[]).filter((field) => field !== "ttl" && terms[field] !== undefined);
  return (
    <>
      {parentId && (
        <Section title="Narrowed from its parent">
          {changes.length === 0 && <p className="muted">Nothing: it has all that its parent has.</p>}
          <dl className="details" hidden={changes.length === 0}>
            {changes.map(({ field, parent, child }) => (
              <Fragment key={field + child}>
                <dt>{labelOf(field)}</dt>
                <dd>
                  <span className="muted">{valueInWords(field, parent)} → </span>
                  <strong>{valueInWords(field, child)}</strong>
                </dd>
              </Fragment>
            ))}
          </dl>
        </Section>
      )}
      <Section title="Limits">
        <Details
          items={{
            ...Object.fromEntries(set.map((field) => [labelOf(field), limitAndUse(mandate, field)])),
            Ends: <Time mode="absolute" value={mandate.endsAt} />,
          }}
        />
      </Section>
      {children}
      <Section title="Token">
        <Details
          items={{
            Kind: KINDS[mandate.kind],
            Form: FORMS[mandate.form],
            Origin: origin && ORIGINS[origin],
            Issued: issuedAt && <Time mode="absolute" value={issuedAt} />,
            Id: <Id value={mandate.id} length={22} />,
            "Signed by": <Id value={mandate.grantor.did} length={22} />,
            "Held by": <Id value={mandate.grantee.did} length={22} />,
          }}
        />
      </Section>
    </>
  );
}

function limitAndUse({ terms, used, currency, spentUsd, heldUsd }: MandateDetail, field: keyof Terms): ReactNode {
  const limit = limitInWords(field, terms[field], currency);
  const money = moneyIn(currency);
  const beside = (use: string) => (
    <>
      {limit} <span className="muted small">· {use}</span>
    </>
  );
  switch (field) {
    case "spendLimitUsd":
      return beside(`${money(spentUsd)} spent${heldUsd > 0 ? `, ${money(heldUsd)} held` : ""}`);
    case "llmTokens":
    case "webRequests":
    case "executionTimeMs":
      return beside(`${used[field].toLocaleString()} used`);
    case "actionLimits":
      return Object.entries(terms.actionLimits ?? {}).map(([action, calls]) => (
        <div key={action}>
          {action}: {calls} <span className="muted small">· {used.actions[action] ?? 0} used</span>
        </div>
      ));
    default:
      return limit;
  }
}
