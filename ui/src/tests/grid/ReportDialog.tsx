import { useState } from "react";
import { type TestReportFormat, type TestRunSummary, useAction, useChooser } from "../../api";
import { Button, Dialog, Field, formatTime, SegmentedControl, TextInput } from "../../components";
import { toast, toastError } from "../../shell";
import { notesOf, outcomeOf } from "../words";

const FORMATS = [
  { value: "html", label: "Web page" },
  { value: "junit", label: "JUnit XML" },
] as const;
const FILE_NAMES: Record<TestReportFormat, string> = { html: "test-report.html", junit: "junit.xml" };

export function ReportDialog({ run, onClose }: { run: TestRunSummary; onClose: () => void }) {
  const [format, setFormat] = useState<TestReportFormat>("html");
  const [paths, setPaths] = useState(FILE_NAMES);
  const path = paths[format].trim();
  const setPath = (typed: string) => setPaths({ ...paths, [format]: typed });
  const browse = useChooser(setPath, toastError);
  const save = useAction("save_test_report", {
    onSuccess: (saved) => {
      toast(`Saved ${saved}`);
      onClose();
    },
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={!path} busy={save.isPending}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog
      title="Save a report"
      onClose={onClose}
      onSubmit={() => save.mutate({ id: run.id, format, path })}
      footer={footer}
    >
      <p>
        Of the run of {run.suites.join(", ")} on {formatTime(run.startedAt)}:{" "}
        {[outcomeOf(run), ...notesOf(run)].join(", ")}.
      </p>
      <SegmentedControl label="Format" value={format} options={FORMATS} onChange={setFormat} />
      <Field
        label="File"
        hint="In the project, unless it is a full path. A file that is already there is replaced."
        error={save.error?.message}
      >
        <div className="row">
          <TextInput mono value={paths[format]} onChange={setPath} />
          <Button busy={browse.isPending} onClick={() => browse.mutate({ newFile: FILE_NAMES[format] })}>
            Browse…
          </Button>
        </div>
      </Field>
    </Dialog>
  );
}
