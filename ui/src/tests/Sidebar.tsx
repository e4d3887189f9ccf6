import { CircleStop, FlaskConical, Layers, Plus } from "lucide-react";
import { memo } from "react";
import type { SuiteSummary, TestRunSummary, TestStanding } from "../api";
import { Badge, counted, Header, IconButton, List, ListRow, Time, ToneIcon } from "../components";
import { useDraftNames } from "../files/drafts";
import { navigate, useParams } from "../shell";
import { columnsOf } from "./grid/board";
import { formatCount, LOOKS, notesOf, outcomeOf } from "./words";

type SidebarProps = {
  folder: string;
  suites: SuiteSummary[];
  history: TestRunSummary[];
  standings: TestStanding[];
  onCreate: () => void;
};

export const Sidebar = memo(function Sidebar({ folder, suites, history, standings, onCreate }: SidebarProps) {
  const params = useParams("tests");
  const edited = useDraftNames(folder);
  const total = suites.reduce((sum, { outline }) => sum + (outline?.cases.length ?? 0), 0);
  return (
    <>
      <Header title="Tests">
        <IconButton icon={Plus} label="New suite" shortcut="create" onClick={onCreate} />
      </Header>
      {suites.length > 0 && (
        <div className="list-above">
          <List label="Suites">
            <ListRow
              icon={Layers}
              title="All suites"
              detail={counted(total, "case")}
              selected={!params.suite && !params.run}
              onSelect={() => navigate({ screen: "tests" })}
            />
            {suites.map((suite) => (
              <ListRow
                key={suite.name}
                icon={FlaskConical}
                title={suite.name.replace(/^tests\//, "")}
                detail={describe(suite, edited.includes(suite.name))}
                trailing={<Standing suite={suite} standings={standings} />}
                selected={suite.name === params.suite}
                onSelect={() => navigate({ screen: "tests", suite: suite.name })}
              />
            ))}
          </List>
        </div>
      )}
      <h2 className="list-heading">History</h2>
      {history.length === 0 && <p className="list-note">No runs yet.</p>}
      <List label="Test runs">
        {history.map((run) => (
          <ListRow
            key={run.id}
            title={outcomeOf(run)}
            detail={
              <>
                <Time value={run.startedAt} /> · {[...notesOf(run), run.suites.join(", ")].join(" · ")}
              </>
            }
            trailing={<RunMark run={run} />}
            selected={run.id === params.run}
            onSelect={() => navigate({ screen: "tests", run: run.id })}
          />
        ))}
      </List>
    </>
  );
});

function describe({ outline, error }: SuiteSummary, isEdited: boolean) {
  const about = outline ? counted(outline.cases.length, "case") : `Line ${error?.line}: ${error?.message}`;
  return isEdited ? `Unsaved · ${about}` : about;
}

function Standing({ suite, standings }: { suite: SuiteSummary; standings: TestStanding[] }) {
  if (!suite.outline) return <Badge tone="refused">Broken</Badge>;
  const columns = columnsOf(suite, standings);
  const own = standings.filter((standing) => standing.suite === suite.name && columns.includes(standing.column));
  const sum = (kind: "passed" | "failed") => own.reduce((count, standing) => count + standing[kind], 0);
  if (sum("failed") > 0) return <Badge tone="refused">{formatCount(sum("failed"))} failed</Badge>;
  return sum("passed") >= Math.max(1, suite.outline.cases.length) && <Badge tone="ok">Passed</Badge>;
}

function RunMark({ run: { regressed, failed, stopped } }: { run: TestRunSummary }) {
  if (regressed > 0) {
    return (
      <Badge tone="refused" icon={LOOKS.regressed.icon} title={`${counted(regressed, "case")} regressed`}>
        {formatCount(regressed)}
      </Badge>
    );
  }
  const tone = failed ? "refused" : stopped ? "neutral" : "ok";
  return (
    <span className="list-mark" data-tone={tone}>
      <ToneIcon tone={tone} icon={tone === "neutral" ? CircleStop : undefined} />
    </span>
  );
}
