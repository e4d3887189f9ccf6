import { Check, X } from "lucide-react";
import { type MouseEvent, useEffect, useRef, useState } from "react";
import { type ApprovalAnswer, useAction, type WaitingApproval } from "../api";
import { Button, ErrorNote, Field, TextArea } from "../components";
import { useDraft, useShortcut } from "../shell";

type Draft = { mode: "choose" | "edit" | "respond"; arguments: string; text: string };

/** A click that was aimed at the question before this one has landed by then. */
const SETTLING_MS = 400;

/** Nothing here takes the focus or answers on Enter, so a spend is never approved in passing. */
export function AnswerControls({ approval: { id, arguments: asked, saga } }: { approval: WaitingApproval }) {
  const [draft, setDraft] = useDraft<Draft>(`approval:${id}`, { mode: "choose", arguments: asked, text: "" });
  const answering = useAction("answer_approval");
  const [hasSettled, setHasSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setHasSettled(true), SETTLING_MS);
    return () => clearTimeout(timer);
  }, []);
  const reject = useRef<HTMLButtonElement>(null);
  useShortcut({ label: "Answer the approval", enabled: draft.mode === "choose", run: () => reject.current?.focus() });
  const show = (mode: Draft["mode"]) => () => {
    answering.reset();
    setDraft({ ...draft, mode });
  };
  const giving = (answer: ApprovalAnswer) => ({
    busy: answering.isPending || answering.isSuccess,
    // The second half of a double click may land on the next question.
    onClick: ({ detail }: MouseEvent) => detail < 2 && answering.mutate({ id, answer }),
  });

  if (draft.mode === "choose") {
    return (
      <>
        <ErrorNote error={answering.error} />
        <div className="row wrap">
          <Button ref={reject} icon={X} {...giving({ decision: "reject" })}>
            Reject
          </Button>
          <Button icon={Check} disabled={!hasSettled} {...giving({ decision: "approve" })}>
            Approve
          </Button>
          {!saga && (
            <>
              <Button variant="ghost" onClick={show("edit")}>
                Edit
              </Button>
              <Button variant="ghost" onClick={show("respond")}>
                Respond
              </Button>
            </>
          )}
        </div>
      </>
    );
  }
  const error = answering.error?.message;
  return (
    <>
      {draft.mode === "edit" ? (
        <Field label="Edited arguments" hint="They still have to fit the mandate." error={error}>
          <TextArea
            mono
            autoFocus
            rows={Math.min(12, asked.split("\n").length + 1)}
            value={draft.arguments}
            onChange={(text) => setDraft({ ...draft, arguments: text })}
          />
        </Field>
      ) : (
        <Field label="Your response" hint="The action does not run. The agent reads this instead." error={error}>
          <TextArea autoFocus value={draft.text} onChange={(text) => setDraft({ ...draft, text })} />
        </Field>
      )}
      <div className="row wrap">
        <Button onClick={show("choose")}>Back</Button>
        {draft.mode === "edit" ? (
          <Button icon={Check} {...giving({ decision: "edit", arguments: draft.arguments })}>
            Approve as edited
          </Button>
        ) : (
          <Button disabled={!draft.text.trim()} {...giving({ decision: "respond", text: draft.text })}>
            Send the response
          </Button>
        )}
      </div>
    </>
  );
}
