import { useState } from "react";
import { type RunSummary, useQueryOf } from "../../api";
import { Badge, Button, ErrorNote, Header, List, ListRow, Time } from "../../components";
import { showRun } from "../setup/useStart";
import { STATUSES } from "../trace/describe";

const PAGE = 50;

export function History({ selected }: { selected?: string }) {
  return (
    <>
      <Header level={2} title="Runs" />
      <List label="Runs">
        <Page selected={selected} />
      </List>
    </>
  );
}

/** Each page starts where the one above it ends, so new runs push the older ones down without a gap. */
function Page({ before, selected }: { before?: string; selected?: string }) {
  const { data: runs, error } = useQueryOf("runs", { before, limit: PAGE }, ["runs"], { keepPrevious: true });
  const [showsMore, setShowsMore] = useState(false);
  const last = runs?.[PAGE - 1];
  return (
    <>
      <ErrorNote error={error} />
      {!before && runs?.length === 0 && <p className="empty muted">Runs are kept here, with their traces.</p>}
      {runs?.map((run) => (
        <RunRow key={run.id} run={run} selected={run.id === selected} onSelect={() => showRun(run)} />
      ))}
      {last &&
        (showsMore ? (
          <Page before={last.id} selected={selected} />
        ) : (
          <Button variant="ghost" className="history-more" onClick={() => setShowsMore(true)}>
            Show older runs
          </Button>
        ))}
    </>
  );
}

function RunRow({ run, ...rest }: { run: RunSummary; selected: boolean; onSelect: () => void }) {
  const { icon: Icon, label, tone } = STATUSES[run.status];
  const trailing = (
    <>
      {run.denied > 0 && (
        <Badge tone="refused" title={`${run.denied} denied`}>
          {run.denied}
        </Badge>
      )}
      {run.status !== "done" && (
        <span className="history-status" data-tone={tone} title={label}>
          <Icon aria-label={label} className={run.status === "running" ? "spin" : undefined} />
        </span>
      )}
    </>
  );
  const detail = (
    <>
      {run.inbound && <strong>inbound · </strong>}
      {run.agent} · <Time value={run.startedAt} />
    </>
  );
  return <ListRow title={run.message.slice(0, 200)} detail={detail} trailing={trailing} {...rest} />;
}
