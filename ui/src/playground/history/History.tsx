import { Columns2, ListChecks, ShieldCheck } from "lucide-react";
import { createContext, memo, use, useDeferredValue, useRef, useState } from "react";
import { type RunSummary, useQueryOf } from "../../api";
import { Button, ErrorNote, Header, IconButton, List, Loaded, TextInput, Toolbar } from "../../components";
import { navigate, useDraft, useShortcut } from "../../shell";
import { showRun } from "../setup/useStart";
import { LeastPrivilege } from "./LeastPrivilege";
import { RunRow } from "./RunRow";

const PAGE = 50;

/** `ticked` is set while runs are being chosen, in which case a click ticks a run and does not open it. */
const Selection = createContext<{ open?: string; ticked?: string[]; tick?: (id: string) => void }>({});

export const History = memo(function History({ selected }: { selected?: string }) {
  const [search, setSearch] = useDraft("playground:search", "");
  const text = useDeferredValue(search.trim());
  const [ticked, setTicked] = useState<string[]>();
  const [proposes, setProposes] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  useShortcut({ label: "Search the runs", shortcut: "find", run: () => field.current?.select() });
  const tick = (id: string) =>
    setTicked((ids = []) => (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]));
  // Run ids sort by time.
  const [earlier, later] = ticked?.toSorted() ?? [];
  return (
    <>
      <Header level={2} title="Runs" detail={ticked && `${ticked.length} chosen`}>
        <IconButton
          icon={ListChecks}
          command="Choose runs to compare or narrow a mandate to"
          label="Choose runs to compare or narrow a mandate to"
          aria-pressed={!!ticked}
          onClick={() => setTicked(ticked ? undefined : [])}
        />
      </Header>
      <Toolbar>
        <TextInput ref={field} aria-label="Search the runs" placeholder="Search" value={search} onChange={setSearch} />
      </Toolbar>
      <Selection value={{ open: selected, ticked, tick }}>
        <section className="list" aria-label={ticked ? "Runs to choose" : "Runs"}>
          {text ? <Found text={text} /> : <Page />}
        </section>
      </Selection>
      {ticked && (
        <div className="history-actions">
          <Button
            icon={Columns2}
            command="Compare the chosen runs"
            disabled={ticked.length !== 2}
            title="Choose two runs"
            onClick={() => navigate({ screen: "playground", run: later, compare: earlier })}
          >
            Compare
          </Button>
          <Button
            icon={ShieldCheck}
            command="Least privilege for the chosen runs"
            disabled={ticked.length === 0}
            onClick={() => setProposes(true)}
          >
            Least privilege
          </Button>
        </div>
      )}
      {proposes && ticked && <LeastPrivilege runIds={ticked} onClose={() => setProposes(false)} />}
    </>
  );
});

/** Each page starts where the one above it ends, so new runs push the older ones down without a gap. */
function Page({ before }: { before?: string }) {
  const { data: runs, error } = useQueryOf("runs", { before, limit: PAGE }, ["runs", "project"], {
    keepPrevious: true,
  });
  const [showsMore, setShowsMore] = useState(false);
  const last = runs?.[PAGE - 1];
  return (
    <>
      <ErrorNote error={error} />
      {!before && runs?.length === 0 && <p className="empty muted">Runs are kept here, with their traces.</p>}
      {runs && <Rows runs={runs} />}
      {last &&
        (showsMore ? (
          <Page before={last.id} />
        ) : (
          <Button variant="ghost" className="history-more" onClick={() => setShowsMore(true)}>
            Show older runs
          </Button>
        ))}
    </>
  );
}

function Found({ text }: { text: string }) {
  const query = useQueryOf("search_runs", { text, limit: PAGE }, ["runs"], { keepPrevious: true });
  return (
    <Loaded query={query}>
      {(runs) => (
        <>
          <Rows runs={runs} />
          {runs.length === 0 && <p className="empty muted">No finished run has these words.</p>}
          {runs.length === PAGE && (
            <p className="empty muted">These are the newest {PAGE}. Add a word to find older ones.</p>
          )}
        </>
      )}
    </Loaded>
  );
}

function Rows({ runs }: { runs: RunSummary[] }) {
  const { open, ticked, tick } = use(Selection);
  const rows = runs.map((run) =>
    ticked ? (
      <RunRow key={run.id} run={run} isTickable selected={ticked.includes(run.id)} onSelect={() => tick?.(run.id)} />
    ) : (
      <RunRow key={run.id} run={run} selected={run.id === open} onSelect={() => showRun(run)} />
    ),
  );
  // A listbox may hold nothing but its options, so notes and buttons stay outside it.
  return ticked ? rows : <List label="Runs">{rows}</List>;
}
