import "./playground.css";
import { History as HistoryIcon, MessagesSquare, SlidersHorizontal, SquarePen } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import { type AgentSummary, type RunSummary, useQueryOf } from "../api";
import { Button, EmptyState, ErrorNote, Header, IconButton, Loaded, Loading, Panes, Screen } from "../components";
import { navigate, useDraft, useParams, useShortcut } from "../shell";
import { Composer, useMessageDraft } from "./chat/Composer";
import { Conversation, useConversation } from "./chat/Conversation";
import { useSuggestions } from "./chat/useSuggestions";
import { Compare } from "./compare/Compare";
import { History } from "./history/History";
import { SetupPanel } from "./setup/SetupPanel";
import { type Setup, useSetup } from "./setup/useSetup";
import { useStart } from "./setup/useStart";
import { useLiveRun } from "./trace/liveRuns";
import { TracePane } from "./trace/TracePane";

declare module "../shell/router" {
  interface ScreenParams {
    /** `step` is a span of `run`, and `compare` a run to show beside it. `message` fills the composer. */
    playground: { agent?: string; mandate?: string; run?: string; step?: number; compare?: string; message?: string };
  }
}

/** A narrower window opens without the list of runs. */
const ROOM_FOR_HISTORY = 1100;
const TRACE_WIDTH = Math.max(450, Math.round(innerWidth / 3));

/** A tool call on its own has no agent to go on talking to. */
const isLoneCall = (run?: RunSummary) => !!run && run.kind !== "agent";

export function PlaygroundScreen() {
  const workspace = useQueryOf("workspace", {}, ["project"]).data;
  const project = useQueryOf("project", {}, ["project", "identities"]);
  return (
    <Screen>
      <Loaded query={project}>
        {({ agents }) => workspace && <Playground projectPath={workspace.projectPath} agents={agents} />}
      </Loaded>
    </Screen>
  );
}

function Playground({ projectPath, agents }: { projectPath: string; agents: AgentSummary[] }) {
  const { run: runId, step, compare } = useParams("playground");
  const setup = useSetup(projectPath, agents);
  const [showsHistory, setShowsHistory] = useDraft("playground:history", innerWidth >= ROOM_FOR_HISTORY);
  const [showsOptions, setShowsOptions] = useDraft("playground:options", false);
  const live = useLiveRun(runId, (run) => run.summary ?? run.error);
  const run = live?.summary;
  const startAfresh = () => navigate({ screen: "playground" });
  useShortcut({ label: "New conversation", shortcut: "create", run: startAfresh });

  const history = { id: "playground", list: showsHistory && <History selected={runId} />, listWidth: 208 };

  return (
    <div className="playground">
      <FollowRoute setup={setup} run={run} />
      {runId && compare ? (
        <Panes {...history}>
          <Compare leftId={compare} rightId={runId} />
        </Panes>
      ) : (
        <Panes
          {...history}
          inspector={<TracePane runId={runId} span={step} setup={setup} />}
          inspectorWidth={TRACE_WIDTH}
        >
          <Header title="Playground">
            <IconButton
              icon={HistoryIcon}
              label="Run history"
              command="Show or hide the run history"
              aria-pressed={showsHistory}
              onClick={() => setShowsHistory(!showsHistory)}
            />
            <IconButton
              icon={SlidersHorizontal}
              label="Run options"
              command="Show or hide the run options"
              aria-pressed={showsOptions}
              onClick={() => setShowsOptions(!showsOptions)}
            />
            <IconButton icon={SquarePen} label="New conversation" shortcut="create" onClick={startAfresh} />
          </Header>
          {!isLoneCall(run) && <SetupPanel setup={setup} showsOptions={showsOptions} />}
          {run ? (
            <Conversation key={run.sessionId} selected={run} />
          ) : live?.error ? (
            <div className="empty">
              <ErrorNote error={live.error} action={<Button onClick={startAfresh}>Start afresh</Button>} />
            </div>
          ) : live ? (
            <Loading />
          ) : showsOptions ? null : (
            <Welcome setup={setup} />
          )}
          {!isLoneCall(run) && <Sender setup={setup} run={run} />}
        </Panes>
      )}
    </div>
  );
}

/** Takes up what a link asked for, and the setup of a conversation that is opened. */
function FollowRoute({ setup, run }: { setup: Setup; run?: RunSummary }) {
  const { agent, mandate, message, run: runId } = useParams("playground");
  const [, setMessage] = useMessageDraft();

  const takeLink = useEffectEvent(() => {
    if (agent !== undefined) setup.turnTo({ agent, mandate });
    else if (mandate !== undefined) setup.turnTo({ agent: setup.holderOf(mandate), mandate });
    if (message !== undefined) setMessage(message);
    // Coming back to the screen must not ask for them again.
    navigate({ screen: "playground", run: runId }, { replace: true });
  });
  useEffect(() => {
    if (setup.isReady && (agent ?? mandate ?? message) !== undefined) takeLink();
  }, [setup.isReady, agent, mandate, message]);

  const takeRun = useEffectEvent(({ agent, caller, inbound, mandateId, overrides, sessionId }: RunSummary) => {
    if (sessionId === setup.choices.sessionId) return;
    const asBefore = !inbound && { mandate: mandateId, caller: caller?.did, overrides: overrides ?? undefined };
    setup.turnTo({ agent, sessionId, ...asBefore });
  });
  useEffect(() => {
    if (run && !isLoneCall(run)) takeRun(run);
  }, [run]);
  return null;
}

function Welcome({ setup: { agent, agents } }: { setup: Setup }) {
  const create = <Button onClick={() => navigate({ screen: "agents" })}>Make an agent of your own</Button>;
  const fallback = agent
    ? "The guard checks each step against the mandate above, and asks you here when it must."
    : "Any Aroha or A2A agent can be called from here.";
  return (
    <EmptyState
      icon={MessagesSquare}
      title={`Talk to ${agent?.manifest?.name ?? "an agent"}`}
      action={agents.length === 0 && create}
    >
      {agent?.scripted
        ? "It follows a script, so it needs no model or key. Its tools, mandates and limits are real."
        : (agent?.manifest?.description ?? fallback)}
    </EmptyState>
  );
}

function Sender({ setup, run }: { setup: Setup; run?: RunSummary }) {
  const { send, cancel, isStarting, error } = useStart(setup, run);
  const latest = useLiveRun(useConversation(run).turns.at(-1)?.id, ({ isRunning }) => isRunning);
  return (
    <Composer
      placeholder={run?.inbound ? "Start a conversation of your own" : `Message ${setup.reference || "the agent"}`}
      suggestions={useSuggestions(setup.agent)}
      runningId={latest?.isRunning ? latest.id : undefined}
      isElsewhere={!!latest?.isRunning && !latest.isHeard}
      isStarting={isStarting}
      error={error}
      onSend={send}
      onCancelStart={cancel}
    />
  );
}
