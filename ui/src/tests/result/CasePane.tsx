import { CassetteTape, KeyRound, Play, X } from "lucide-react";
import { type CaseResult, type TestRunSummary, useQueryOf } from "../../api";
import {
  Badge,
  Body,
  Button,
  Callout,
  CodeBlock,
  counted,
  EmptyState,
  formatDuration,
  formatMoney,
  Header,
  IconButton,
  Loaded,
  Loading,
  Section,
  sentence,
  Tabs,
} from "../../components";
import { useDraft, useShortcut } from "../../shell";
import { askForKeys } from "../../workspace/Recoveries";
import type { Slot } from "../grid/board";
import type { Result } from "../grid/runCells";
import type { Runner } from "../running/useRunner";
import { LOOKS } from "../words";
import { Assertion } from "./Assertion";
import { CaseTrace } from "./CaseTrace";

const VIEWS = [
  { value: "assertions", label: "Assertions" },
  { value: "trace", label: "Trace" },
] as const;
const DIFF_START = /^(?=--- recorded$)/m;

type CasePaneProps = { slot: Slot; history: TestRunSummary[]; runner: Runner; onClose: () => void };

export function CasePane({ slot: { place, state, result }, history, runner, onClose }: CasePaneProps) {
  const { suite, name, column } = place;
  const [view, setView] = useDraft<"assertions" | "trace">("tests:case-view", "assertions");
  const only = { suites: [suite], cases: [name] };
  const run = () => runner.run(only);
  useShortcut({ label: "Run this case", enabled: !runner.active, run });
  useShortcut({ label: "Close the case", run: onClose });
  const wasReplayed = history.some(({ id, traffic }) => id === result?.runId && traffic === "replay");
  const record = wasReplayed && !runner.active ? () => runner.run({ ...only, traffic: "record" }) : undefined;
  const looks = [LOOKS[state], result?.change && LOOKS[result.change]].flatMap((look) => look ?? []);
  return (
    <section className="screen tests-case" aria-label="Case">
      <Header level={2} title={<span title={name}>{name}</span>}>
        <IconButton icon={Play} label="Run this case" disabled={!!runner.active} onClick={run} />
        <IconButton icon={X} label="Close the case" onClick={onClose} />
      </Header>
      <div className="row wrap small tests-case-state">
        {looks.map(({ word, tone, icon }) => (
          <Badge key={word} tone={tone} icon={icon}>
            {word}
          </Badge>
        ))}
        <span className="muted grow truncate">{column}</span>
      </div>
      <Tabs label="Case details" value={view} options={VIEWS} onChange={setView} />
      {state === "waiting" ? (
        <Loading label="Waiting for its result" />
      ) : !result ? (
        <EmptyState
          icon={Play}
          title="This case has not run here"
          action={
            <Button disabled={!!runner.active} onClick={run}>
              Run it
            </Button>
          }
        >
          Its assertions and its trace show once it has.
        </EmptyState>
      ) : view === "trace" ? (
        <CaseTrace key={`${result.runId}/${result.position}`} id={result.runId} position={result.position} />
      ) : (
        <Verdicts key={`${result.runId}/${result.position}`} cell={result} onRecord={record} />
      )}
    </section>
  );
}

function Verdicts({ cell: { runId, position }, onRecord }: { cell: Result; onRecord?: () => void }) {
  const query = useQueryOf("case_result", { id: runId, position }, [], { staleTime: Number.POSITIVE_INFINITY });
  return (
    <>
      <Body>
        <Loaded query={query}>{(result) => <Findings result={result} onRecord={onRecord} />}</Loaded>
      </Body>
      {query.data && <Totals result={query.data} />}
    </>
  );
}

function Findings({ result, onRecord }: { result: CaseResult; onRecord?: () => void }) {
  const { passed, passes, attempts, error, assertions, reply } = result;
  const hasTurns = assertions.some(({ turn }) => turn !== null && turn > 1);
  return (
    <>
      {attempts > 1 && !passed && (
        <Callout tone="waiting" icon={LOOKS.flaky.icon} title={`${passes} of ${attempts} attempts passed`}>
          This is the first that failed.
        </Callout>
      )}
      {error && <Fault text={error} onRecord={onRecord} />}
      {error && !onRecord && <LockedKeys />}
      {assertions.length > 0 && (
        <ul className="tests-assertions" aria-label="Assertions">
          {Object.entries(assertions).map(([place, assertion]) => (
            <Assertion key={place} assertion={assertion} showsTurn={hasTurns} />
          ))}
        </ul>
      )}
      {reply && (
        <Section title="Reply">
          <CodeBlock text={reply} maxHeight={240} />
        </Section>
      )}
    </>
  );
}

function Fault({ text, onRecord }: { text: string; onRecord?: () => void }) {
  const [message = "", ...rest] = text.split(DIFF_START);
  const lines = rest.join("").split("\n");
  return (
    <div className="stack">
      <Callout tone="refused" title="It could not be judged">
        <p className="tests-text">{sentence(message.trimEnd())}</p>
        {onRecord && (
          <Button icon={CassetteTape} onClick={onRecord}>
            Record this case
          </Button>
        )}
      </Callout>
      {rest.length > 0 && (
        <section className="tests-diff mono" aria-label="Difference from the recording">
          {Object.entries(lines).map(([place, line]) => {
            const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
            return <Line key={place}>{line}</Line>;
          })}
        </section>
      )}
    </div>
  );
}

function LockedKeys() {
  const storage = useQueryOf("key_storage", {}, ["settings"]);
  if (!storage.data?.problem || !storage.data.hasVault) return null;
  const unlock = <Button onClick={() => askForKeys().then(() => storage.refetch())}>Unlock</Button>;
  return (
    <Callout tone="waiting" icon={KeyRound} action={unlock}>
      Your vault is locked, which fails any case that needs an API key.
    </Callout>
  );
}

function Totals({ result: { durationMs, spentUsd, tokens } }: { result: CaseResult }) {
  return (
    <section className="trace-totals numeric muted" aria-label="Totals">
      <span>{formatDuration(durationMs)}</span>
      <span>{tokens === null ? "Tokens unknown" : counted(tokens, "token")}</span>
      <span>{formatMoney(spentUsd)} spent on a throwaway ledger</span>
    </section>
  );
}
