import type { RunSummary } from "../../api";
import { Badge, Checkbox, ListRow, Time } from "../../components";
import { STATUSES } from "../trace/describe";

const LONGEST_TITLE = 200;

type RunRowProps = { run: RunSummary; isTickable?: boolean; selected: boolean; onSelect: () => void };

export function RunRow({ run, isTickable, selected, onSelect }: RunRowProps) {
  const { icon: Icon, label, tone } = STATUSES[run.status];
  const title = run.kind === "agent" ? run.message.slice(0, LONGEST_TITLE) : run.agent;
  const detail = (
    <>
      {run.inbound && <strong>inbound · </strong>}
      {run.kind === "guarded" && <strong>guarded · </strong>}
      {run.forkedFrom && <strong>fork · </strong>}
      {run.kind === "agent" ? run.agent : run.caller?.name} · <Time value={run.startedAt} />
    </>
  );
  if (isTickable) return <Checkbox label={title} hint={detail} checked={selected} onChange={onSelect} />;
  const trailing = (
    <>
      {run.denied > 0 && (
        <Badge tone="refused" title={`${run.denied} denied`}>
          {run.denied}
        </Badge>
      )}
      {run.status !== "done" && (
        <span className="history-status" data-tone={tone} title={label}>
          <Icon aria-label={label} />
        </span>
      )}
    </>
  );
  return <ListRow title={title} detail={detail} trailing={trailing} selected={selected} onSelect={onSelect} />;
}
