import { Ban, Bot, Clock, Globe, Hourglass, ShieldAlert, UserRound } from "lucide-react";
import type { LimitChange, MandateView, Party } from "../api";
import { Badge, Meter } from "../components";
import { changeInBrief, changeInFull, clock, hasEnded, moneyIn } from "./words";

/** How many letters of action ids fit beside the time. Past that, all but the first are counted. */
const ROOM_FOR_ACTIONS = 24;
const NAMED_CHANGES = 2;

const rank = ({ widens, field }: LimitChange) => (widens ? 0 : ["spendLimitUsd", "allowed"].includes(field) ? 1 : 2);

export function Avatar({ party }: { party: Pick<Party, "human" | "known"> }) {
  const Icon = party.human ? UserRound : party.known ? Bot : Globe;
  return (
    <span className="mandate-avatar" data-human={party.human || undefined}>
      <Icon />
    </span>
  );
}

export const NotTrusted = () => (
  <Badge tone="waiting" icon={ShieldAlert} title="Its root is nobody you trust, so it authorises nothing here">
    Not trusted
  </Badge>
);

export function StateBadge({ mandate: { state, trusted } }: { mandate: MandateView }) {
  if (state === "revoked") {
    return (
      <Badge tone="refused" icon={Ban}>
        Revoked
      </Badge>
    );
  }
  if (state === "expired") return <Badge icon={Hourglass}>Expired</Badge>;
  if (!trusted) return <NotTrusted />;
  return state === "live" ? <Badge tone="ok">Live</Badge> : <Badge tone="waiting">Not yet valid</Badge>;
}

export function Budget({ mandate }: { mandate: MandateView }) {
  const { capUsd, spentUsd, heldUsd, remainingUsd } = mandate;
  const money = moneyIn(mandate.currency);
  return (
    <div className="mandate-budget">
      <div className="numeric">
        {capUsd === null ? (
          <span className="muted">No budget</span>
        ) : (
          <span className="truncate muted">
            <strong>{money(remainingUsd)}</strong> {hasEnded(mandate) ? "unused" : "left"} of {money(capUsd)}
          </span>
        )}
        {heldUsd > 0 ? (
          <span className="mandate-held">{money(heldUsd)} held</span>
        ) : (
          spentUsd > 0 && <span className="muted">{money(spentUsd)} spent</span>
        )}
      </div>
      <Meter compact label="Budget" limit={capUsd ?? 0} spent={spentUsd} held={heldUsd} format={money} />
    </div>
  );
}

/** The face of a node: its holder, budget, actions and end. */
export function MandateCard({ mandate }: { mandate: MandateView }) {
  const { grantee, allowed } = mandate;
  const named =
    allowed?.slice(0, allowed.slice(0, 2).join("").length > ROOM_FOR_ACTIONS || allowed.length > 2 ? 1 : 2) ?? [];
  return (
    <>
      <div className="row">
        <Avatar party={grantee} />
        <strong className="grow truncate">{grantee.name}</strong>
        <StateBadge mandate={mandate} />
      </div>
      <Budget mandate={mandate} />
      <div className="mandate-actions" title={allowed?.join(", ")}>
        {named.map((action) => (
          <span key={action} className="mandate-chip truncate">
            {action}
          </span>
        ))}
        {allowed && allowed.length > named.length && <span className="mandate-chip">+{allowed.length - 1}</span>}
        {!allowed?.length && <span>{allowed ? "No actions" : "Any action"}</span>}
        <span className="mandate-end numeric" title="When it ends">
          <Clock />
          {clock(mandate.endsAt)}
        </span>
      </div>
    </>
  );
}

/** What a link narrowed, as the label of the edge above it. */
export function Narrowed({ changes }: { changes: LimitChange[] }) {
  const briefs = [...new Set(changes.toSorted((a, b) => rank(a) - rank(b)).map(changeInBrief))];
  const more = briefs.length - NAMED_CHANGES;
  return (
    <span
      className="mandate-narrowed truncate numeric"
      data-widens={changes.some(({ widens }) => widens) || undefined}
      title={changes.map(changeInFull).join("\n")}
    >
      {briefs.slice(0, NAMED_CHANGES).join(" · ") || "same limits"}
      {more > 0 && ` · +${more}`}
    </span>
  );
}
