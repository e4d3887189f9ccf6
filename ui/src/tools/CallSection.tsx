import { Play, Square } from "lucide-react";
import { useState } from "react";
import { call, type HandCall, type ToolForm, type ToolRule, useAction, useNotices, useStoredMandates } from "../api";
import {
  Button,
  CodeBlock,
  ConfirmDialog,
  Details,
  describeMark,
  ErrorNote,
  Field,
  formatMoney,
  Section,
  SegmentedControl,
  Select,
} from "../components";
import { toastError, useDraft, useShortcut } from "../shell";
import { reveal } from "../workspace/TrustDialog";
import { ArgumentsForm, inputOf, nothingTyped, type Typed } from "./ArgumentsForm";
import { CallResult } from "./CallResult";
import { nameOf } from "./mandateName";

const VIEWS = [
  { value: "fields", label: "Form" },
  { value: "json", label: "JSON" },
] as const;
const DEFAULT_MANDATE = "Default: this tool, and no money";

/** A call as it was when the user asked for it. Approving sends this, whatever is typed afterwards. */
type Prepared = { call: HandCall; priceUsd: number | null; mandate: string };

export function CallSection({ id, form, rule }: { id: string; form: ToolForm; rule?: ToolRule }) {
  const [typed, setTyped] = useDraft(`tools:typed:${id}`, nothingTyped);
  const [mandateId, setMandateId] = useDraft("tools:mandate", "");
  const { mandates } = useStoredMandates({ only: "granted", including: mandateId || undefined });
  const usable = mandates.filter(({ canDelegate, trusted, origin }) => canDelegate && trusted && origin !== "default");
  const mandate = usable.find(({ id }) => id === mandateId);
  const [prepared, setPrepared] = useState<Prepared>();
  const [confirming, setConfirming] = useState(false);
  const [runId, setRunId] = useState<string>();
  useNotices((notices) => {
    for (const notice of notices)
      if (notice.type === "run" && notice.run.kind === "byHand" && notice.run.agent === id)
        setRunId(notice.run.endedAt ? undefined : notice.run.id);
  });

  const send = useAction("call_tool");
  const fill = useAction("fill_tool_form");
  const submit = () => {
    if (send.isPending) return;
    fill.mutate(
      { tool: id, input: inputOf(form, typed) },
      {
        onSuccess: (filled) => {
          if (filled.kind === "invalid") return;
          const call = { tool: id, arguments: filled.arguments, mandate: mandate?.id, approve: false };
          setPrepared({ call, priceUsd: filled.priceUsd, mandate: mandate ? nameOf(mandate) : DEFAULT_MANDATE });
          send.reset();
          if (describeMark(rule) === "read-only") send.mutate({ call });
          else setConfirming(true);
        },
      },
    );
  };
  const edit = (edited: Typed) => {
    fill.reset();
    setTyped(edited);
  };
  const changeView = async (view: Typed["view"]) => {
    edit({ ...typed, view });
    if (view !== "json" || typed.json.trim()) return;
    const filled = await call("fill_tool_form", { tool: id, input: inputOf(form, typed) }).catch(toastError);
    if (filled?.kind === "ready") setTyped((now) => ({ ...now, json: now.json || filled.arguments }));
  };
  const stop = () => runId && void call("stop_run", { id: runId }).catch(toastError);
  useShortcut({ label: "Call the tool", shortcut: "run", run: submit });
  useShortcut({ label: "Stop the call", shortcut: "stop", run: stop, enabled: !!runId });

  return (
    <Section
      title="Call"
      actions={
        form.variants.length > 0 && (
          <SegmentedControl label="Enter arguments as" value={typed.view} options={VIEWS} onChange={changeView} />
        )
      }
    >
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit();
        }}
      >
        <ArgumentsForm
          form={form}
          typed={typed}
          invalid={fill.data?.kind === "invalid" ? fill.data : undefined}
          onChange={edit}
        />
        <div className="tools-line">
          <Field label="Under the mandate">
            <Select
              value={mandate?.id ?? ""}
              options={[
                { value: "", label: DEFAULT_MANDATE },
                ...usable.map((one) => ({ value: one.id, label: nameOf(one) })),
              ]}
              onChange={setMandateId}
            />
          </Field>
          <Button type="submit" variant="primary" icon={Play} shortcut="run" busy={send.isPending}>
            Call
          </Button>
          {send.isPending && runId && (
            <Button icon={Square} shortcut="stop" onClick={stop}>
              Stop the call
            </Button>
          )}
        </div>
      </form>
      <ErrorNote error={fill.error ?? send.error} title="Not called" />
      {send.data && <CallResult result={send.data} onReview={() => setConfirming(true)} />}
      {confirming && prepared && (
        <ConfirmDialog
          title={`Call ${id}?`}
          confirmLabel="Approve and call"
          onConfirm={() => {
            setConfirming(false);
            send.mutate({ call: { ...prepared.call, approve: true } });
          }}
          onClose={() => setConfirming(false)}
        >
          <p>
            {!rule?.readOnly && "This tool is not marked read-only, so it may change something. "}
            Your approval covers this one call. What the mandate denies stays denied.
          </p>
          <Details
            items={{
              Cost: prepared.priceUsd === null ? (describeMark(rule) ?? "Not capped") : formatMoney(prepared.priceUsd),
              Mandate: prepared.mandate,
            }}
          />
          <CodeBlock text={reveal(prepared.call.arguments)} maxHeight={Number.MAX_SAFE_INTEGER} />
        </ConfirmDialog>
      )}
    </Section>
  );
}
