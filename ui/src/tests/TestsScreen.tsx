import "./tests.css";
import { FlaskConical, MessagesSquare, Plus } from "lucide-react";
import { useCallback, useEffect, useMemo, useState } from "react";
import { type SuiteSummary, type TestRunSummary, type TestStanding, useQueryOf } from "../api";
import { Button, counted, EmptyState, ErrorNote, formatTime, Header, Loading, Panes } from "../components";
import { navigate, useParams, useShortcut, useStore } from "../shell";
import { useWorkspace } from "../workspace/current";
import { NewSuiteDialog } from "./file/NewSuiteDialog";
import { SuitePane } from "./file/SuitePane";
import { locate } from "./grid/board";
import { Results } from "./grid/Results";
import { useBoard } from "./grid/useBoard";
import { CasePane } from "./result/CasePane";
import { activeRun, draftFolder, runError, watchRuns } from "./running/activeRun";
import { LiveConfirmation, RunButton, RunOptionsBar } from "./running/RunControls";
import { RunProblems } from "./running/RunProblems";
import { useRunner } from "./running/useRunner";
import { Sidebar } from "./Sidebar";
import { Targets } from "./Targets";

const RUNS_KEPT = 50;

export function TestsScreen() {
  const workspace = useWorkspace();
  const suites = useQueryOf("suites", {}, ["project"]);
  const history = useQueryOf("test_history", { limit: RUNS_KEPT }, ["runs"]);
  const standings = useQueryOf("test_standings", {}, ["runs"]);
  useEffect(watchRuns, []);
  const error = suites.error ?? history.error ?? standings.error;
  if (!workspace.data || !suites.data || !history.data || !standings.data) {
    return <div className="screen">{error ? <ErrorNote error={error} /> : <Loading />}</div>;
  }
  const folder = draftFolder(workspace.data.projectPath);
  return <Tests folder={folder} suites={suites.data} history={history.data} standings={standings.data} />;
}

type TestsProps = { folder: string; suites: SuiteSummary[]; history: TestRunSummary[]; standings: TestStanding[] };

function Tests({ folder, suites, history, standings }: TestsProps) {
  const params = useParams("tests");
  const { suite, run, cell } = params;
  const past = history.find(({ id }) => id === run);
  const names = useMemo(() => (suite ? [suite] : past?.suites), [suite, past]);
  const shown = useMemo(() => suites.filter(({ name }) => names?.includes(name) ?? true), [suites, names]);
  const activeId = useStore(activeRun)?.plan?.id;
  const ended = useMemo(() => history.filter(({ id }) => id !== activeId), [history, activeId]);
  const board = useBoard({ suites: shown, history, standings }, run);
  const runner = useRunner(names, shown, cell);
  useEffect(() => runError.set(null), [suite, run]);
  const [creating, setCreating] = useState(false);
  const create = useCallback(() => setCreating(true), []);
  useShortcut({ label: "New suite", shortcut: "create", run: create });

  const [row, column] = locate(board.rows, params.view ? undefined : cell);
  const slot = board.rows[row]?.slots[column];
  const closeCase = () => navigate({ screen: "tests", ...params, cell: undefined }, { replace: true });
  const results = (
    <Results key={run ?? suite} board={board} runner={runner}>
      {suite && shown[0]?.outline && <Targets outline={shown[0].outline} bearer={runner.options.bearer} />}
    </Results>
  );
  return (
    <div className="screen tests">
      <h1 className="unseen">Tests</h1>
      <Panes
        id="tests"
        list={<Sidebar folder={folder} suites={suites} history={ended} standings={standings} onCreate={create} />}
        inspector={slot && <CasePane slot={slot} history={history} runner={runner} onClose={closeCase} />}
        listWidth={220}
        inspectorWidth={400}
      >
        {suite ? (
          <SuitePane key={suite} name={suite} folder={folder} summary={shown[0]} runner={runner}>
            {results}
          </SuitePane>
        ) : run || suites.length > 0 ? (
          <>
            <Header
              level={2}
              title={past ? formatTime(past.startedAt) : run ? "A past run" : "All suites"}
              detail={past ? past.suites.join(", ") : !run && counted(suites.length, "suite")}
            >
              <RunButton runner={runner} label={past ? "Run again" : "Run all"} />
            </Header>
            <RunOptionsBar runner={runner} />
            <RunProblems runner={runner} />
            {results}
          </>
        ) : (
          <NoSuites onCreate={create} />
        )}
      </Panes>
      {creating && <NewSuiteDialog taken={suites.map(({ name }) => name)} onClose={() => setCreating(false)} />}
      <LiveConfirmation />
    </div>
  );
}

function NoSuites({ onCreate }: { onCreate: () => void }) {
  const actions = (
    <>
      <Button variant="primary" icon={Plus} onClick={onCreate}>
        Write a suite
      </Button>
      <Button icon={MessagesSquare} onClick={() => navigate({ screen: "playground" })}>
        Start from a run
      </Button>
    </>
  );
  return (
    <EmptyState icon={FlaskConical} title="No tests yet" action={actions}>
      A suite checks what an agent says, calls and spends, and never uses a real mandate. Any run in the playground can
      be saved as a case.
    </EmptyState>
  );
}
