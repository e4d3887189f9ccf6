import "./approvals.css";
import { Hand, TriangleAlert } from "lucide-react";
import { Fragment } from "react";
import { type MandateDetail, type SagaQuestion, useQueryOf, type WaitingApproval } from "../api";
import {
  Badge,
  Callout,
  CodeBlock,
  Details,
  describeMark,
  Id,
  Meter,
  Money,
  sentence,
  Time,
  ToolMarking,
} from "../components";
import { Link } from "../shell";
import { AnswerControls } from "./AnswerControls";
import { StuckUndo } from "./StuckUndo";

/** One question for a person, with all that they need to answer it. */
export function ApprovalCard({ approval }: { approval: WaitingApproval }) {
  const { action, asker, amountUsd, mandate, uncapped, saga } = approval;
  const stuck = isStuck(approval) && saga;
  return (
    <section
      className="approval"
      aria-label={stuck ? `Not undone: ${stuck.step}` : `Approval: ${describeAction(action)}`}
    >
      {stuck ? (
        <header className="row" data-tone="refused">
          <TriangleAlert />
          <h3 className="grow">The step {stuck.step} could not be undone</h3>
        </header>
      ) : (
        <header className="row" data-tone="waiting">
          <Hand />
          <h3 className="grow">
            <Link to={{ screen: "identities", did: asker.did }}>{askerName(approval)}</Link> asks to{" "}
            {action ? (
              <>
                call <code>{action}</code>
              </>
            ) : (
              "go ahead"
            )}
          </h3>
          <span className="small numeric">
            Lapses in <Time value={approval.expiresAt} mode="countdown" />
          </span>
        </header>
      )}
      <div className="stack">
        <CodeBlock text={approval.arguments} maxHeight={200} />
        <Details
          items={{
            Amount: uncapped ? (
              <Badge tone="waiting" icon={TriangleAlert}>
                not capped
              </Badge>
            ) : amountUsd !== null ? (
              <strong>
                <Money value={amountUsd} />
              </strong>
            ) : mandate ? (
              "No money"
            ) : (
              "Unknown"
            ),
            Provider: saga?.payee && <Provider saga={saga} did={saga.payee} />,
            Saga: saga && (
              <>
                <Link to={{ screen: "sagas", id: saga.id }}>{saga.name}</Link>, step {saga.step}
              </>
            ),
            Why: sentence(approval.reason),
            Chain: mandate && <Chain mandate={mandate} />,
            Budget: mandate?.capUsd != null && (
              <Meter label="Budget" limit={mandate.capUsd} spent={mandate.spentUsd} held={mandate.heldUsd} />
            ),
            "Already held": !saga && mandate?.capUsd != null && <Money value={mandate.heldUsd} />,
            "The saga holds": saga && !stuck && <Money value={saga.heldUsd} />,
          }}
        />
        {mandate?.warnings.map((warning) => (
          <Callout key={warning} tone="waiting" icon={TriangleAlert}>
            {sentence(warning)}
          </Callout>
        ))}
        {uncapped && <Unmarked approval={approval} />}
        {stuck ? <StuckUndo id={approval.id} saga={stuck} /> : <AnswerControls approval={approval} />}
      </div>
    </section>
  );
}

/** A saga's undo that waits for a person. It never lapses. */
export const isStuck = ({ saga }: WaitingApproval) => !!saga && saga.kind !== "approval";

export const describeAction = (action: string) => action || "go ahead";

/** A remote agent that states no DID has its question filed under its caller's. */
export const askerName = ({ asker, mandateId }: WaitingApproval) =>
  mandateId === null && asker.human ? "A remote agent" : asker.name;

function Provider({ saga, did }: { saga: SagaQuestion; did: string }) {
  const steps = useQueryOf("saga", { id: saga.id }, ["sagas"]).data?.steps;
  const provider = steps?.find(({ provider }) => provider?.did === did)?.provider;
  return provider?.known ? <Link to={{ screen: "identities", did }}>{provider.name}</Link> : <Id value={did} />;
}

function Chain({ mandate }: { mandate: MandateDetail }) {
  return (
    <>
      {mandate.links[0]?.grantor.name}
      {mandate.links.map(({ id, grantee }) => (
        <Fragment key={id}>
          {" → "}
          <Link to={{ screen: "mandates", id, view: "canvas" }}>{grantee.name}</Link>
        </Fragment>
      ))}{" "}
      {!mandate.trusted && <Badge tone="refused">not trusted</Badge>}
    </>
  );
}

function Unmarked({ approval: { action, arguments: text } }: { approval: WaitingApproval }) {
  const project = useQueryOf("project", {}, ["project", "identities"]).data;
  const rule = project?.toolRules[action];
  const mark = describeMark(rule);
  if (mark) {
    return (
      <Callout tone="ok" title={`Now marked ${mark}`}>
        If you approve, the guard checks this call again by that mark.
      </Callout>
    );
  }
  // The inbox holds other projects' questions too, and a mark is written into the open one.
  const isInProject = project?.servers.some((server) => action.startsWith(`${server}/`));
  return (
    <div className="approval-marking stack">
      <p className="small">
        This tool is not marked, so no budget limits what it costs, and it asks every time.
        {!isInProject && " Open its project to mark it."}
      </p>
      {isInProject && <ToolMarking tool={action} rule={rule} argumentNames={Object.keys(JSON.parse(text) ?? {})} />}
    </div>
  );
}
