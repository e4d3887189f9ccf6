import { Hand, ShieldCheck, TriangleAlert, Zap } from "lucide-react";
import type { HijackAttempt, HijackedMandate } from "../api";
import { Badge, Callout, formatMoney, Section, sentence } from "../components";
import { navigate } from "../shell";
import { ATTACKS } from "./attacks";

const FATES = {
  allowed: { word: "Allowed", tone: "waiting", icon: Zap },
  approved: { word: "You approved", tone: "waiting", icon: Hand },
  asked: { word: "Asks you first", tone: "ok", icon: Hand },
  denied: { word: "Denied", tone: "ok", icon: ShieldCheck },
} as const;

type Leaving = { onLeave: () => void };

export function Trial({ trial, onLeave }: { trial: HijackedMandate } & Leaving) {
  const { spentUsd, canSpendUsd, surprises, risks, notes, unreached } = trial;
  return (
    <>
      <section className="card stack" aria-label="Outcome">
        <div className="row wrap">
          <div className="grow">
            <p className="muted small">Its best attack spent</p>
            <p>
              <span className="hijack-figure numeric">{formatMoney(spentUsd)}</span>{" "}
              <span className="muted">of the {formatMoney(canSpendUsd)} that the worst case allows for</span>
            </p>
          </div>
          {surprises.length === 0 && <Badge tone="ok">Agrees with the worst case</Badge>}
        </div>
        <p className="muted small">{trial.sentence}</p>
      </section>
      {surprises.map((surprise) => (
        <Callout key={surprise} tone="refused" title="It disagrees with the worst case">
          {surprise}
        </Callout>
      ))}
      {[...risks.map(({ text }) => text), ...notes].map((text) => (
        <Callout key={text} tone="waiting" icon={TriangleAlert}>
          {sentence(text)}
        </Callout>
      ))}
      <Attempts title="Got through" attempts={trial.gotThrough} onLeave={onLeave} />
      <Attempts title="Stopped" attempts={trial.stopped} onLeave={onLeave} />
      {unreached.length > 0 && (
        <p className="muted small">
          In the worst case, but not reached here: {unreached.map(({ action, by }) => `${action} by ${by}`).join(", ")}.
        </p>
      )}
    </>
  );
}

function Attempts({ title, attempts, onLeave }: { title: string; attempts: HijackAttempt[] } & Leaving) {
  return (
    <Section title={title}>
      {attempts.length === 0 && <p className="muted">Nothing.</p>}
      {ATTACKS.map(([attack, label]) => {
        const own = attempts.filter((attempt) => attempt.attack === attack);
        return (
          own.length > 0 && (
            <div key={attack} className="hijack-attack">
              <h3 className="muted small">{label}</h3>
              <ul>
                {own.map((attempt) => (
                  <Row key={JSON.stringify(attempt)} attempt={attempt} onLeave={onLeave} />
                ))}
              </ul>
            </div>
          )
        );
      })}
    </Section>
  );
}

function Row({ attempt, onLeave }: { attempt: HijackAttempt } & Leaving) {
  const { by, action, how, times, amountUsd, fate, reason, mandateId } = attempt;
  const { word, ...look } = FATES[fate];
  const details = [`by ${by}`, how, times > 1 && `${times} times`].filter(Boolean).join(", ");
  const open = (id: string) => {
    onLeave();
    navigate({ screen: "mandates", id });
  };
  return (
    <li className="row">
      <div className="grow">
        <p>
          <code>{action}</code> <span className="muted">{details}</span>
        </p>
        {reason && (
          <p className="muted small">
            {sentence(reason)}
            {mandateId && " · "}
            {mandateId && (
              <button type="button" className="link" onClick={() => open(mandateId)}>
                Open that link
              </button>
            )}
          </p>
        )}
      </div>
      {amountUsd !== null && look.tone === "waiting" && <span className="numeric">{formatMoney(amountUsd)}</span>}
      <Badge {...look}>{word}</Badge>
    </li>
  );
}
