import type { MandateView } from "../../api";
import { Badge, Section } from "../../components";
import { moneyIn } from "../words";
import { type Deciding, VERDICTS } from "./WhatIf";

type ChainProps = { links: MandateView[]; deciding?: Deciding; onSelect: (id: string) => void };

export function Chain({ links, deciding, onSelect }: ChainProps) {
  return (
    <Section title="Chain">
      <ol className="mandate-list mandate-chain">
        {links.map((link, index) => {
          const verdict = deciding?.id === link.id ? VERDICTS[deciding.verdict] : undefined;
          return (
            <li key={link.id}>
              <button
                type="button"
                className="row"
                aria-current={link === links.at(-1)}
                data-tone={verdict?.tone}
                onClick={() => onSelect(link.id)}
              >
                <span className="mandate-link-number">{index + 1}</span>
                <span className="mandate-parties grow">
                  <span className="muted truncate">{link.grantor.name}</span>
                  <span className="muted">→</span>
                  <span className="truncate">{link.grantee.name}</span>
                </span>
                {verdict && <Badge tone={verdict.tone}>{verdict.byLink}</Badge>}
                {!verdict && link.capUsd !== null && (
                  <span className="muted small numeric">{moneyIn(link.currency)(link.remainingUsd)} left</span>
                )}
              </button>
            </li>
          );
        })}
      </ol>
    </Section>
  );
}
