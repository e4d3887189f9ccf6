import { useMutation } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { call, type ProposedCase, type StudioError, type SuiteSource, toStudioError } from "../../api";
import { Button, CodeEditor, CopyButton, Dialog, ErrorNote } from "../../components";
import { navigate, toastError, useShortcut } from "../../shell";
import { runTests } from "../running/activeRun";
import "./capture.css";

type Added = { saved: SuiteSource; before?: SuiteSource; name: string; column: string };
/** A case that could not be added is shown all the same, to be copied by hand. */
type Capture = ProposedCase & { added?: Added; error?: StudioError };

/** Adds a run to a suite of its agent at once, and then shows what it wrote. */
export function SaveAsCase({ runId, inPalette }: { runId: string; inPalette: boolean }) {
  const saving = useMutation({ mutationFn: () => capture(runId), onError: toastError });
  const save = () => saving.mutate();
  useShortcut({ label: "Save the run as a test case", enabled: inPalette && saving.isIdle, run: save });
  return (
    <>
      <Button variant="ghost" icon={FlaskConical} busy={saving.isPending} onClick={save}>
        Save as test
      </Button>
      {saving.data && <Captured {...saving.data} onClose={saving.reset} />}
    </>
  );
}

async function capture(runId: string): Promise<Capture> {
  const proposed = await call("propose_case", { runId });
  try {
    const isNew = !(await call("suites", {})).some(({ name }) => name === proposed.suite);
    const before = isNew ? undefined : await call("suite_source", { name: proposed.suite });
    const saved = await call("add_case", proposed);
    const { suite } = await call("check_suite", { name: saved.name, text: saved.text });
    const added = { saved, before, name: suite?.cases.at(-1) ?? "", column: suite?.columns[0] ?? "" };
    return { ...proposed, added };
  } catch (thrown) {
    return { ...proposed, error: toStudioError(thrown) };
  }
}

function undo({ saved: { name, revision }, before }: Added): Promise<unknown> {
  return before ? call("save_suite", { name, text: before.text, revision }) : call("delete_suite", { name, revision });
}

function Captured({ suite, yaml, added, error, onClose }: Capture & { onClose: () => void }) {
  const undoing = useMutation({ mutationFn: undo, onSuccess: onClose });
  const run = ({ name, column }: Added) => {
    navigate({ screen: "tests", suite, cell: { suite, name, column } });
    void runTests({ suites: [suite], cases: [name] });
  };
  const footer = (
    <>
      {added ? (
        <Button variant="ghost" busy={undoing.isPending} onClick={() => undoing.mutate(added)}>
          Undo
        </Button>
      ) : (
        <CopyButton text={yaml}>Copy the case</CopyButton>
      )}
      <span className="grow" />
      <Button onClick={() => navigate({ screen: "tests", suite, view: "yaml" })}>Edit the suite</Button>
      {added && <Button onClick={() => run(added)}>Run it</Button>}
      <Button variant="primary" onClick={onClose}>
        Done
      </Button>
    </>
  );
  return (
    <Dialog wide title={`${added ? "Added" : "Not added"} to tests/${suite}.yaml`} onClose={onClose} footer={footer}>
      <ErrorNote error={error ?? undoing.error} />
      <p className="muted">
        The case has this run's mandate and approvals, and a stub for each tool that it called. The assertions under{" "}
        <code>expect</code> are proposed from its trace.
      </p>
      <div className="tests-captured">
        <CodeEditor label="The case" language="yaml" value={yaml.trimEnd()} />
      </div>
    </Dialog>
  );
}
