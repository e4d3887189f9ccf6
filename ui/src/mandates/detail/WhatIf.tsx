import { useEffect, useId, useState } from "react";
import { type MandateDetail, useQueryOf, type Verdict, type WhatIfQuestion } from "../../api";
import { Callout, ErrorNote, Field, sentence, TextInput, type Tone } from "../../components";
import { withLocalTimes } from "../words";

/** The link that decided the question being asked. */
export type Deciding = { id: string; verdict: Verdict };

export const VERDICTS: Record<Verdict, { tone: Tone; title: string; byLink: string }> = {
  allow: { tone: "ok", title: "Allowed", byLink: "Allows" },
  ask: { tone: "waiting", title: "Asks you first", byLink: "Asks" },
  deny: { tone: "refused", title: "Denied", byLink: "Denies" },
};

export function WhatIf({ mandate, onDeciding }: { mandate: MandateDetail; onDeciding: (link?: Deciding) => void }) {
  const { id, terms, allowed } = mandate;
  const [question, setQuestion] = useState<WhatIfQuestion>({ action: allowed?.[0] });
  const answer = useQueryOf("what_if", { chain: id, question }, ["mandates", "project"], { keepPrevious: true });
  const reach = useQueryOf("worst_case", { subject: { mandate: id } }, ["mandates", "project"]).data?.reach ?? [];
  const suggestions = useId();
  const { mandateId, decision, reason } = answer.data ?? {};
  useEffect(() => {
    onDeciding(mandateId && decision ? { id: mandateId, verdict: decision } : undefined);
    return () => onDeciding();
  }, [mandateId, decision, onDeciding]);

  const bound = (field: keyof WhatIfQuestion) => ({
    value: question[field] ?? "",
    onChange: (text: string) => setQuestion({ ...question, [field]: text }),
  });
  return (
    <div className="stack">
      <p className="muted small">What the guard would tell {mandate.grantee.name} now. Asking spends nothing.</p>
      <div className="what-if-question">
        <Field label="Action">
          <TextInput mono list={suggestions} placeholder="Any" {...bound("action")} />
        </Field>
        <Field label="Amount">
          <TextInput inputMode="decimal" placeholder="$0" {...bound("amount")} />
        </Field>
        {(terms.allowedMerchants || terms.payee) && (
          <Field label="Payee">
            <TextInput placeholder="A name or a DID" {...bound("payee")} />
          </Field>
        )}
        {terms.merchantCategory && (
          <Field label="Category">
            <TextInput {...bound("merchantCategory")} />
          </Field>
        )}
      </div>
      <datalist id={suggestions}>
        {[...new Set([...(allowed ?? []), ...reach.map(({ action }) => action)])].map((action) => (
          <option key={action} value={action} />
        ))}
      </datalist>
      <ErrorNote error={answer.error} />
      <div role="status" aria-label="The guard's answer">
        {decision && reason && (
          <Callout tone={VERDICTS[decision].tone} title={VERDICTS[decision].title}>
            {sentence(withLocalTimes(reason))}
          </Callout>
        )}
      </div>
    </div>
  );
}
