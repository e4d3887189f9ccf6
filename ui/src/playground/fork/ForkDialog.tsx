import { GitFork } from "lucide-react";
import { useState } from "react";
import { type RunOverrides, type RunSummary, type StepEdit, useAction } from "../../api";
import { Button, Dialog, ErrorNote, Field, SegmentedControl, Select, TextArea } from "../../components";
import { OverrideFields } from "../setup/OverrideFields";
import { mandateChoice } from "../setup/SetupPanel";
import type { Setup } from "../setup/useSetup";
import { showRun } from "../setup/useStart";
import { describeStep } from "../trace/describe";
import type { Step } from "../trace/Trace";

type Kind = StepEdit["type"];

const KINDS: Record<Kind, { label: string; hint: string }> = {
  message: { label: "Message", hint: "The agent takes its turn again from this message." },
  reply: { label: "Reply", hint: "The model says this in its place, and calls no tool." },
  again: { label: "Ask again", hint: "The model gets the same conversation again." },
  arguments: { label: "Arguments", hint: "The tool is really called with these, through the guard." },
  result: { label: "Result", hint: "The tool is not called. The model is told this." },
};

/** What can be edited in a step, each with the text that it has now. */
export function editsOf({ event, finish }: Step): Partial<Record<Kind, string>> {
  if (event.type === "agent") return { message: event.envelope.message };
  if (event.type === "model_call") return { reply: finish?.output ?? "", again: "" };
  if (event.type !== "tool_call" || event.reported) return {};
  return { arguments: event.arguments, result: finish?.error ?? finish?.output ?? "" };
}

type ForkDialogProps = {
  run: RunSummary;
  step: Step;
  setup: Setup;
  /** Offers another model or prompt, and ends beside the original. */
  compares?: boolean;
  onClose: () => void;
};

export function ForkDialog({ run, step, setup, compares, onClose }: ForkDialogProps) {
  const [texts, setTexts] = useState(editsOf(step));
  const kinds = Object.keys(texts) as Kind[];
  const [kind, setKind] = useState(kinds[0] as Kind);
  const [overrides, setOverrides] = useState<RunOverrides>(run.overrides ?? {});
  const [mandate, setMandate] = useState("");
  const forking = useAction("fork_run", {
    onSuccess: (fork) => {
      onClose();
      showRun(fork, compares ? run.id : undefined);
    },
  });
  const text = texts[kind] ?? "";
  const edit: StepEdit =
    kind === "arguments" ? { type: kind, json: text } : kind === "again" ? { type: kind } : { type: kind, text };
  const request = { runId: run.id, span: step.event.span, edit, overrides, mandate: mandate || undefined };
  const others = setup.mandates.filter(({ id }) => id !== run.mandateId).map((one) => mandateChoice(one, setup));
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" icon={GitFork} busy={forking.isPending} onClick={() => forking.mutate({ request })}>
        {compares ? "Run and compare" : "Run from here"}
      </Button>
    </>
  );
  const title = compares ? "Run again with another model or prompt" : `Fork at ${describeStep(step).title}`;
  return (
    <Dialog wide title={title} footer={footer} onClose={onClose}>
      {compares && <OverrideFields manifest={setup.agent?.manifest} value={overrides} onChange={setOverrides} />}
      {kinds.length > 1 && (
        <SegmentedControl
          label="What to change"
          value={kind}
          options={kinds.map((value) => ({ value, label: KINDS[value].label }))}
          onChange={setKind}
        />
      )}
      {kind === "again" ? (
        <p>{KINDS.again.hint}</p>
      ) : (
        <Field {...KINDS[kind]}>
          <TextArea
            mono={step.event.type === "tool_call"}
            rows={compares ? 2 : 9}
            value={text}
            onChange={(edited) => setTexts({ ...texts, [kind]: edited })}
          />
        </Field>
      )}
      {others.length > 0 && (
        <Field label="Mandate">
          <Select
            value={mandate}
            options={[{ value: "", label: "As the original" }, ...others]}
            onChange={setMandate}
          />
        </Field>
      )}
      <p className="muted small">
        Earlier steps are reused, and so is any later call that is exactly the same, so nothing is paid or sent twice. A
        call that differs really runs, and may spend.
      </p>
      <ErrorNote error={forking.error} />
    </Dialog>
  );
}
