import { type SagaDetail, useQueryOf, type WaitingApproval } from "../../api";
import { ApprovalCard } from "../../approvals/ApprovalCard";
import { useWaitingApprovals } from "../../approvals/waiting";
import { asJson } from "../words";

const MOST_SHOWN = 3;

/** As the inbox words them, or from the saga itself for any that lie past the inbox's first page. */
export function Questions({ saga }: { saga: SagaDetail }) {
  const inbox = useWaitingApprovals().data;
  const asking = saga.steps.flatMap((step) => (step.question ? [{ step, question: step.question }] : []));
  const mandate = useQueryOf("mandate", { id: saga.mandateId }, ["mandates", "identities"]);
  if (mandate.isPending) return null;
  const cards = asking.slice(0, MOST_SHOWN).map(({ step, question: { id, kind, reason, expiresAt } }) => {
    const approval: WaitingApproval = inbox?.find((waiting) => waiting.id === id) ?? {
      id,
      reason,
      asker: saga.holder,
      agent: saga.holder.did,
      mandate: mandate.data ?? null,
      mandateId: saga.mandateId,
      runId: null,
      action: step.ranking?.ranked[0]?.capability ?? step.action,
      arguments: asJson(step.params),
      amountUsd: step.payment?.amountUsd ?? null,
      uncapped: false,
      askedAt: saga.changedAt,
      expiresAt: expiresAt ?? saga.changedAt,
      saga: {
        id: saga.id,
        name: saga.name,
        project: saga.project,
        step: step.name,
        kind,
        payee: step.provider?.did ?? null,
        heldUsd: saga.heldUsd,
        heldSteps: saga.steps.filter(({ payment }) => payment?.state === "held").length,
        reservedUntil: step.reservedUntil,
      },
    };
    return <ApprovalCard key={id} approval={approval} />;
  });
  return (
    <>
      {cards}
      {asking.length > MOST_SHOWN && <p className="small muted">{asking.length - MOST_SHOWN} more follow these.</p>}
    </>
  );
}
