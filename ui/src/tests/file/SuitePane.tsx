import { type ReactNode, useEffect } from "react";
import type { SuiteSummary } from "../../api";
import { Button, ErrorNote, Header, Loading, Tabs } from "../../components";
import { useFileText } from "../../files/drafts";
import { FileMenu, SaveButton, SaveProblem } from "../../files/FileControls";
import { navigate, useParams, useShortcut } from "../../shell";
import { runError } from "../running/activeRun";
import { RunButton, RunOptionsBar } from "../running/RunControls";
import { RunProblems } from "../running/RunProblems";
import type { Runner } from "../running/useRunner";
import { SuiteEditor } from "./SuiteEditor";

const VIEWS = [
  { value: "results", label: "Results" },
  { value: "yaml", label: "YAML" },
] as const;

type SuitePaneProps = { name: string; folder: string; summary?: SuiteSummary; runner: Runner; children: ReactNode };

/** Its children are the suite's results. */
export function SuitePane({ name, folder, summary, runner, children }: SuitePaneProps) {
  const params = useParams("tests");
  const source = useFileText("suite", folder, name);
  const { text, dirty, readError } = source;
  // A suite that is broken or gone has no results to show.
  const view = params.view ?? (summary?.outline ? "results" : "yaml");
  const show = (next: typeof view) =>
    navigate({ screen: "tests", ...params, view: next === "yaml" ? next : undefined }, { replace: true });
  const edit = (edited: string) => {
    show("yaml");
    source.edit(() => edited);
  };
  // What kept the last run from starting may be what was just changed.
  useEffect(() => runError.set(null), [text, dirty]);
  useShortcut({ label: "Edit the suite", enabled: view !== "yaml", run: () => show("yaml") });

  const views = VIEWS.map((choice) => ({ ...choice, disabled: choice.value === "results" && !summary?.outline }));
  return (
    <>
      <Header level={2} title={name} detail={summary?.outline?.description ?? source.path}>
        <Tabs label="Suite" value={view} options={views} onChange={show} />
        {dirty && <SaveButton source={source} quiet />}
        <RunButton runner={runner} label={dirty ? "Save and run" : "Run"} />
        <FileMenu source={source} />
      </Header>
      <RunOptionsBar runner={runner} />
      <SaveProblem source={source} />
      <ErrorNote error={readError} action={<Button onClick={() => navigate({ screen: "tests" })}>All suites</Button>} />
      <RunProblems runner={runner} />
      {view === "results" ? (
        children
      ) : text !== undefined ? (
        <SuiteEditor name={name} text={text} onChange={edit} />
      ) : (
        !readError && <Loading />
      )}
    </>
  );
}
