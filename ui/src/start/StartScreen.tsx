import "./start.css";
import { ArrowRight, Check } from "lucide-react";
import { type GuideProgress, readEarly, useAction, useQueryOf, type Workspace } from "../api";
import { Body, Button, Callout, ErrorNote, Field, Header, Loaded, Screen, TextInput } from "../components";
import { navigate, useDraft } from "../shell";
import { useWorkspace } from "../workspace/current";
import { type Step, stepsFor } from "./steps";

const useProgress = readEarly("progress", {}, ["identities", "mandates", "runs", "approvals", "project", "hub"]);

export function StartScreen() {
  const workspace = useWorkspace().data;
  const progress = useProgress();
  return (
    <Screen>
      <Header title="Start" detail={workspace?.projectPath} />
      <Body narrow>
        <div className="start-intro">
          <h2>Mandate Studio</h2>
          <p className="muted">Build agents that act and spend only within a mandate that you have signed.</p>
        </div>
        <Loaded query={progress}>{(done) => workspace && <Guide workspace={workspace} done={done} />}</Loaded>
      </Body>
    </Screen>
  );
}

function Guide({ workspace, done }: { workspace: Workspace; done: GuideProgress }) {
  const project = useQueryOf("project", {}, ["project", "identities"]);
  const steps = stepsFor(workspace.isExample, project.data?.agents ?? [], done.granted);
  const next = steps.find(({ milestone }) => !done[milestone]);
  // Until the project is read, a button would not know where to lead.
  const ready = !project.isPending;
  const title = workspace.isExample ? "A first trip, with no account, API key or network" : "First steps";

  return (
    <section className="stack" aria-label="Guided path">
      <div className="row">
        <h2 className="grow">{title}</h2>
        <span className="muted small numeric">
          {steps.filter(({ milestone }) => done[milestone]).length} of {steps.length} done
        </span>
      </div>
      <ErrorNote error={project.error} />
      {!next && (
        <Callout
          tone="ok"
          title="You have done the whole job"
          action={<Button onClick={() => navigate({ screen: "agents" })}>Open your agents</Button>}
        >
          Build an agent of your own next, here or in a new project.
        </Callout>
      )}
      <ol className="start-steps">
        {steps.map((step, index) => (
          <StepRow
            key={step.milestone}
            step={step}
            number={index + 1}
            state={step === next ? "next" : done[step.milestone] ? "done" : "later"}
            ready={ready}
          />
        ))}
      </ol>
    </section>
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
