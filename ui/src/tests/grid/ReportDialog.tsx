import { useState } from "react";
import { type TestReportFormat, type TestRunSummary, useAction } from "../../api";
import { FormDialog, formatTime, PathField, SegmentedControl } from "../../components";
import { toast } from "../../shell";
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
  const save = useAction("save_test_report", {
    onSuccess: (saved) => {
      toast(`Saved ${saved}`);
      onClose();
    },
  });
  return (
    <FormDialog
      title="Save a report"
      onClose={onClose}
      onSubmit={() => save.mutate({ id: run.id, format, path })}
      submitLabel="Save"
      disabled={!path}
      busy={save.isPending}
    >
      <p>
        Of the run of {run.suites.join(", ")} on {formatTime(run.startedAt)}:{" "}
        {[outcomeOf(run), ...notesOf(run)].join(", ")}.
      </p>
      <SegmentedControl label="Format" value={format} options={FORMATS} onChange={setFormat} />
      <PathField
        label="File"
        hint="In the project, unless it is a full path. A file that is already there is replaced."
        error={save.error?.message}
        wanted={{ newFile: FILE_NAMES[format] }}
        value={paths[format]}
        onChange={setPath}
      />
    </FormDialog>
  );
}
