import { Hand, Inbox, TriangleAlert } from "lucide-react";
import { useEffect, useState } from "react";
import { useQueryOf } from "../api";
import {
  Body,
  Button,
  Callout,
  EmptyState,
  formatMoney,
  Header,
  List,
  ListRow,
  Loaded,
  Pager,
  Panes,
  Screen,
  Time,
} from "../components";
import { navigate, useParams } from "../shell";
import { ApprovalCard, askerName, describeAction, isStuck } from "./ApprovalCard";
import { useWaitingApprovals, useWaitingCount } from "./waiting";

declare module "../shell/router" {
  interface ScreenParams {
    approvals: { id?: string };
  }
}

const PAGE = 50;

export function ApprovalsScreen() {
  const { id } = useParams("approvals");
  const count = useWaitingCount() ?? 0;
  const [wantedPage, setPage] = useState(0);
  const page = Math.min(wantedPage, Math.max(0, Math.ceil(count / PAGE) - 1));
  const query = useWaitingApprovals({ skip: page * PAGE, limit: PAGE });
  const waiting = query.data ?? [];
  const shown = waiting.find((approval) => approval.id === id) ?? waiting[0];
  // A question that arrives must not take the place of the one being read.
  useEffect(() => {
    if (shown && !query.isFetching && shown.id !== id)
      navigate({ screen: "approvals", id: shown.id }, { replace: true });
  }, [shown, id, query.isFetching]);

  if (!shown) {
    const action = <Button onClick={() => navigate({ screen: "playground" })}>Open the playground</Button>;
    return (
      <Screen>
        <Header title="Approvals" />
        <Loaded query={query}>
          {() => (
            <EmptyState icon={Inbox} title="Nothing is waiting for you" action={action}>
              When an agent needs a person's approval, it waits here. A question that nobody answers is rejected.
            </EmptyState>
          )}
        </Loaded>
      </Screen>
    );
  }

  const list = (
    <>
      <Header title="Approvals" detail={`${count} waiting`} />
      <List label="Waiting approvals">
        {waiting.map((approval) => (
          <ListRow
            key={approval.id}
            icon={isStuck(approval) ? TriangleAlert : Hand}
            title={isStuck(approval) ? `Undo ${approval.action}` : describeAction(approval.action)}
            detail={[
              approval.saga?.name ?? askerName(approval),
              approval.uncapped ? "not capped" : approval.amountUsd && formatMoney(approval.amountUsd),
            ]
              .filter(Boolean)
              .join(" · ")}
            trailing={
              !isStuck(approval) && (
                <span className="small muted numeric">
                  <Time value={approval.expiresAt} mode="countdown" /> left
                </span>
              )
            }
            selected={approval === shown}
            onSelect={() => navigate({ screen: "approvals", id: approval.id }, { replace: true })}
          />
        ))}
      </List>
      <Pager page={page} hasMore={(page + 1) * PAGE < count} onPage={setPage} />
    </>
  );
  return (
    <Panes id="approvals" list={list}>
      <Header
        level={2}
        title={describeAction(shown.action)}
        detail={
          <>
            asked <Time value={shown.askedAt} />
          </>
        }
      />
      <Body narrow>
        <ApprovalCard key={shown.id} approval={shown} />
        {shown.runId && <AskingRun id={shown.runId} />}
      </Body>
    </Panes>
  );
}

function AskingRun({ id }: { id: string }) {
  const run = useQueryOf("run", { id }, []).data;
  if (!run) return null;
  const action = <Button onClick={() => navigate({ screen: "playground", run: id })}>Open the run</Button>;
  return (
    <Callout title={`${run.caller?.name ?? "An unsigned caller"} asked ${run.agent}`} action={action}>
      <p className="approval-message">{run.message}</p>
    </Callout>
  );
}
