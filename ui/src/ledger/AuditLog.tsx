import { useInfiniteQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ScrollText } from "lucide-react";
import { useEffect, useRef } from "react";
import { type AuditKind, type AuditRow, call, useQueryOf } from "../api";
import { Badge, Button, EmptyState, Id, Loaded, Money, shorten, Time, type Tone, Toolbar } from "../components";
import { withLocalTimes } from "../mandates/words";
import { navigate } from "../shell";
import { MandateLink } from "./MandateLink";

const PAGE = 100;
const ROW_HEIGHT = 32;
const HEADERS = ["No.", "When", "Event", "Who", "What", "Mandate", "Amount"];
const KINDS: Record<AuditKind, [string, Tone]> = {
  grant: ["Granted", "neutral"],
  revoke: ["Revoked", "refused"],
  allow: ["Allowed", "ok"],
  ask: ["Asked", "waiting"],
  deny: ["Denied", "refused"],
  approve: ["Approved", "ok"],
  reject: ["Rejected", "refused"],
  hold: ["Held", "neutral"],
  spend: ["Spent", "neutral"],
  release: ["Released", "neutral"],
  refund: ["Refunded", "neutral"],
};

export function AuditLog() {
  const log = useInfiniteQuery({
    queryKey: ["audit_log"],
    queryFn: ({ pageParam }) => call("audit_log", { before: pageParam, limit: PAGE }),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => (page.length === PAGE ? page.at(-1)?.seq : undefined),
    select: ({ pages }) => pages.flat(),
    meta: { topics: ["mandates", "runs", "approvals"] },
    // Coming back starts from the newest page, and does not read every old one again.
    gcTime: 0,
  });
  return (
    <Loaded query={log}>
      {(rows) =>
        rows[0] ? (
          <>
            <Toolbar>
              <p className="audit-note muted small grow">
                Each entry is hashed with the one before. <code>studioctl audit verify FILE</code> checks an export
                offline.
              </p>
              <span className="muted small">Head hash</span>
              <Id value={rows[0].hash} />
            </Toolbar>
            <Entries rows={rows} onNearEnd={log.hasNextPage && !log.isFetching ? log.fetchNextPage : undefined} />
          </>
        ) : (
          <EmptyState
            icon={ScrollText}
            title="The audit log is empty"
            action={<Button onClick={() => navigate({ screen: "mandates" })}>Grant a mandate</Button>}
          >
            Every grant, decision and payment is written here, and never changed.
          </EmptyState>
        )
      }
    </Loaded>
  );
}

function Entries({ rows, onNearEnd }: { rows: AuditRow[]; onNearEnd?: () => unknown }) {
  const scroller = useRef<HTMLElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  const identities = useQueryOf("identities", {}, ["identities"]).data;
  const nameOf = (did: string) => identities?.find((known) => known.did === did)?.name ?? shorten(did);
  const items = list.getVirtualItems();
  const [first, last] = [items[0]?.index ?? 0, items.at(-1)?.index ?? 0];
  const isNearEnd = last > rows.length - PAGE / 4;
  useEffect(() => {
    if (isNearEnd) onNearEnd?.();
  }, [isNearEnd, onNearEnd]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={scroller} className="audit" aria-label="Audit log" tabIndex={0}>
      <table style={{ marginTop: first * ROW_HEIGHT, marginBottom: (rows.length - 1 - last) * ROW_HEIGHT }}>
        <thead>
          <tr>
            {HEADERS.map((header) => (
              <th key={header}>{header}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(first, last + 1).map((row) => (
            <Entry key={row.seq} row={row} gist={gistOf(row, nameOf)} />
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** An entry's detail with names and local times. The tooltip has it as it was written. */
function gistOf({ kind, detail }: AuditRow, nameOf: (did: string) => string): string {
  if (kind === "hold" || kind === "spend" || kind === "release" || kind === "refund")
    return `payment ${detail.slice(-8)}`;
  return withLocalTimes(detail.replace(/; signed text \w+$/, "")).replace(/did:[^\s,;]+/g, nameOf);
}

function Entry({ row, gist }: { row: AuditRow; gist: string }) {
  const { seq, at, kind, actor, actorParty, action, detail, mandateId, amountUsd } = row;
  const [word, tone] = KINDS[kind];
  return (
    <tr style={{ height: ROW_HEIGHT }}>
      <td className="muted numeric">{seq}</td>
      <td className="muted">
        <Time mode="absolute" value={at} />
      </td>
      <td>
        <Badge tone={tone}>{word}</Badge>
      </td>
      <td title={actor}>{actorParty?.name ?? actor}</td>
      <td title={`${action} ${detail}`}>
        {action ? <code>{action}</code> : (kind === "allow" || kind === "deny") && <span>Model call</span>}
        <span className="audit-gist muted">{gist}</span>
      </td>
      <td>{mandateId && <MandateLink id={mandateId} />}</td>
      <td>{amountUsd > 0 && <Money value={amountUsd} />}</td>
    </tr>
  );
}
