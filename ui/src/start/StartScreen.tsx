import "./start.css";
import { ArrowRight, Check, FolderOpen, FolderPlus } from "lucide-react";
import { type GuideProgress, readEarly, useAction } from "../api";
import { Body, Button, Callout, ErrorNote, Field, Header, Loaded, Screen, TextInput } from "../components";
import { navigate, useDraft } from "../shell";
import { useWorkspace } from "../workspace/current";
import { askForProject } from "../workspace/ProjectSwitcher";
import { exampleSteps, ownSteps, type Step } from "./steps";

const useProgress = readEarly("progress", {}, ["identities", "mandates", "runs", "approvals", "project", "hub"]);
const useProject = readEarly("project", {}, ["project", "identities"]);
const useLastRun = readEarly("runs", { limit: 1 }, ["runs"]);
const useSuites = readEarly("suites", {}, ["project"]);

export function StartScreen() {
  const workspace = useWorkspace().data;
  const progress = useProgress();
  return (
    <Screen>
      <Header title="Start" detail={workspace?.projectPath}>
        <Button variant="ghost" icon={FolderOpen} onClick={() => askForProject("open")}>
          Open a folder
        </Button>
        <Button icon={FolderPlus} onClick={() => askForProject("create")}>
          Create a project
        </Button>
      </Header>
      <Body narrow>
        <div className="start-intro">
          <h2>Mandate Studio</h2>
          <p className="muted">Build agents that act and spend only within a mandate that you have signed.</p>
        </div>
        <Loaded query={progress}>
          {(done) => workspace && <Guide isExample={workspace.isExample} progress={done} />}
        </Loaded>
      </Body>
    </Screen>
  );
}

function Guide({ isExample, progress }: { isExample: boolean; progress: GuideProgress }) {
  const [project, runs, suites] = [useProject(), useLastRun(), useSuites()];
  const steps = isExample
    ? exampleSteps(progress, project.data?.agents ?? [])
    : ownSteps(progress, { project: project.data, lastRun: runs.data?.[0]?.id, hasSuites: !!suites.data?.length });
  // Until these are read, a button would not know where to lead, nor a project which step is next.
  const ready = [project, runs, suites].every(({ isLoading }) => !isLoading);
  const isKnown = ready || isExample || !progress.hasIdentity;
  const next = steps.find(({ done }) => !done);

  return (
    <section className="stack" aria-label="Guided path">
      <div className="row">
        <h2 className="grow">
          {isExample ? "A first trip, with no account, API key or network" : "An agent of your own"}
        </h2>
        <span className="muted small numeric">
          {isKnown && `${steps.filter(({ done }) => done).length} of ${steps.length} done`}
        </span>
      </div>
      <ErrorNote error={project.error} />
      {!next && (isExample ? <ExampleDone /> : <OwnDone />)}
      <ol className="start-steps">
        {steps.map((step, index) => (
          <StepRow
            key={step.title}
            step={step}
            number={index + 1}
            state={step.done ? "done" : step === next && isKnown ? "next" : "later"}
            ready={ready}
          />
        ))}
      </ol>
    </section>
  );
}

function ExampleDone() {
  const create = <Button onClick={() => askForProject("create")}>Build your own</Button>;
  return (
    <Callout tone="ok" title="You have done the whole job" action={create}>
      Next, build an agent of your own in a new project.
    </Callout>
  );
}

function OwnDone() {
  const open = <Button onClick={() => navigate({ screen: "mandates", view: "worstCase" })}>See the worst case</Button>;
  return (
    <Callout tone="ok" title="You have done the whole job" action={open}>
      Next, see the most that a hijacked agent could still do.
    </Callout>
  );
}

type RowProps = { step: Step; number: number; state: "done" | "next" | "later"; ready: boolean };

function StepRow({ step: { title, text, button }, number, state, ready }: RowProps) {
  const isNext = state === "next";
  return (
    <li data-state={state} aria-current={isNext ? "step" : undefined}>
      <span className="start-number numeric">{state === "done" ? <Check role="img" aria-label="Done" /> : number}</span>
      <div className="grow">
        <h3>{title}</h3>
        {state !== "done" && <p className="muted">{text}</p>}
        {isNext && !button && <IdentityForm />}
      </div>
      {button && ready && (
        <Button
          variant={isNext ? "primary" : "ghost"}
          icon={isNext ? undefined : ArrowRight}
          command={isNext ? `Next step: ${title}` : undefined}
          data-square={!isNext || undefined}
          aria-label={isNext ? undefined : `Go to step ${number}: ${title}`}
          title={isNext ? undefined : button.label}
          onClick={() => navigate(button.to)}
        >
          {isNext && button.label}
        </Button>
      )}
    </li>
  );
}

function IdentityForm() {
  const [name, setName] = useDraft("start:name", "");
  const create = useAction("create_identity");
  return (
    <form
      className="start-identity"
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate({ identity: { name, human: true } });
      }}
    >
      <Field label="Your name" error={create.error?.message}>
        <TextInput autoFocus value={name} onChange={setName} />
      </Field>
      <Button type="submit" variant="primary" busy={create.isPending}>
        Create my identity
      </Button>
    </form>
  );
}
