import { Ban, KeyRound, LifeBuoy, type LucideIcon, RefreshCw, Stamp } from "lucide-react";
import type { Identity, KeyChange, KeyHistory } from "../api";
import { Badge, Id, shorten, Time } from "../components";

const ICONS: Record<KeyChange["type"], LucideIcon> = {
  created: KeyRound,
  rotated: RefreshCw,
  recovered: LifeBuoy,
  revoked: Ban,
  anchored: Stamp,
};

/** Newest first. */
export function KeyTimeline({ history, identities }: { history: KeyHistory; identities: Identity[] }) {
  const nameOf = (did: string) => identities.find((identity) => identity.did === did)?.name ?? shorten(did);
  return (
    <ol className="identities-timeline" aria-label="Key events">
      {[...history.entries].reverse().map(({ seq, at, change }) => {
        const Icon = ICONS[change.type];
        return (
          <li key={seq}>
            <span className="identities-mark">
              <Icon />
            </span>
            <div className="grow">
              <div className="row wrap">
                <strong>{describe(change, nameOf)}</strong>
                {"key" in change && change.key === history.currentKey && <Badge>Current key</Badge>}
                {seq === history.forkedAt && <Badge tone="refused">Forks here</Badge>}
              </div>
              {"key" in change && <Id value={change.key} />}
              {change.type === "revoked" && change.reason && <p className="muted">{change.reason}</p>}
            </div>
            <span className="muted small">
              Event {seq} · <Time value={at} />
            </span>
          </li>
        );
      })}
    </ol>
  );
}

function describe(change: KeyChange, nameOf: (did: string) => string) {
  switch (change.type) {
    case "created":
      return "Created";
    case "rotated":
      return "Key rotated";
    case "recovered":
      return "Recovered by its controller";
    case "revoked":
      return change.byController ? "Revoked by its controller" : "Revoked";
    case "anchored":
      return `Sealed a change to ${change.agents.map(nameOf).join(", ")}`;
  }
}
