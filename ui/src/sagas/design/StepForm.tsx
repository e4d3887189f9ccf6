import { type FileProblem, useQueryOf } from "../../api";
import { Checkbox, Field, TagInput } from "../../components";
import type { Step } from "../Diagram";
import { renameStep, setAfter, setField } from "./document";
import { EditedStep, StepField } from "./StepField";
import type { Editor } from "./useEditor";

const PARAMS = 'YAML, such as city: "{{inputs.city}}"';

type Props = { editor: Editor; index: number; step: Step; problems: FileProblem[]; onRenamed: (name: string) => void };

export function StepForm({ editor, index, step, problems, onRenamed }: Props) {
  const project = useQueryOf("project", {}, ["project", "identities"]).data;
  const agents = project?.agents ?? [];
  const agentNames = agents.map(({ name }) => name);
  const capabilities = agents
    .filter(({ name }) => !step.agent || name === step.agent)
    .flatMap(({ manifest }) => manifest?.capabilities.map(({ id }) => id) ?? [])
    .filter((id) => !id.includes(":"));
  const tools = Object.keys(project?.toolRules ?? {});
  const problemAt = (key: string) =>
    problems.find(({ field, warning }) => !warning && field === `steps.${index}.${key}`)?.message;
  return (
    <EditedStep value={{ editor, index, problemAt }}>
      <div className="saga-fields">
        <StepField
          label="Name"
          path={["name"]}
          write={(file, _index, _path, name) => {
            renameStep(file, index, name);
            onRenamed(name);
          }}
        />
        {step.isTool ? (
          <StepField
            label="Tool"
            path={["execute", "tool"]}
            kind="required"
            placeholder="server/tool"
            suggestions={tools}
          />
        ) : (
          <>
            <StepField label="Agent" path={["agent"]} placeholder="Best offer" suggestions={agentNames} />
            <StepField label="Capability" path={["capability"]} kind="required" suggestions={capabilities} />
          </>
        )}
      </div>
      {step.isTool ? (
        <>
          <StepField label="Parameters" path={["execute", "params"]} kind="yaml" placeholder={PARAMS} />
          <StepField label="Undo tool" path={["compensate", "tool"]} placeholder="No undo" suggestions={tools} />
          <StepField label="Undo parameters" path={["compensate", "params"]} kind="yaml" />
        </>
      ) : (
        <StepField label="Parameters" path={["params"]} kind="yaml" placeholder={PARAMS} />
      )}
      <div className="saga-fields">
        <StepField label="Amount ($)" path={["amountUsd"]} kind="number" placeholder="None" />
        <StepField label="Timeout" path={["timeout"]} placeholder="Such as 30s" />
        <StepField label="Retries" path={["retries"]} kind="number" placeholder="Default" />
      </div>
      <Field label="After" error={problemAt("after")}>
        <TagInput
          value={step.after}
          placeholder={step.after.length > 0 ? undefined : "Steps that go first"}
          suggestions={editor.steps.map(({ name }) => name).filter((name) => name !== step.name)}
          onChange={(names) =>
            editor.apply(`the change to what ${step.name} follows`, (file) => setAfter(file, index, names))
          }
        />
      </Field>
      <Checkbox
        label="A person approves it first"
        checked={step.approval}
        onChange={(asks) =>
          editor.apply(`the change to approval of ${step.name}`, (file) =>
            setField(file, index, ["approval"], asks || undefined),
          )
        }
      />
    </EditedStep>
  );
}
