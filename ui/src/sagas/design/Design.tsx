import {
  ArrowDown,
  ArrowUp,
  Bot,
  CircleAlert,
  Hand,
  Plus,
  Scale,
  Trash2,
  TriangleAlert,
  Undo2,
  Workflow,
  Wrench,
  X,
  Zap,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import type { InjectedFault, SagaCheck } from "../../api";
import { Button, Callout, EmptyState, IconButton, Menu, SegmentedControl, Toolbar } from "../../components";
import { toast } from "../../shell";
import { Diagram, type Editing, type Step } from "../Diagram";
import type { Status } from "../words";
import { addStep, type Edit, moveStep, removeStep, setAfter } from "./document";
import { StepForm } from "./StepForm";
import { useEditor } from "./useEditor";

export type Faults = Record<string, InjectedFault>;

const FAULTS = [
  { value: "none", label: "Work" },
  { value: "fail", label: "Fail" },
  { value: "hang", label: "Hang" },
  { value: "crash", label: "Crash" },
] as const;
const NEW_STEPS = [
  { label: "Ask an agent", icon: Bot, fields: { agent: "", capability: "" } },
  { label: "Take the best offer", icon: Scale, fields: { capability: "" } },
  { label: "Call a tool, with its undo", icon: Wrench, fields: { execute: { tool: "" }, compensate: { tool: "" } } },
];

type Props = {
  text: string;
  onText: (text: string) => void;
  check?: SagaCheck;
  faults: Faults;
  onFaults: (faults: Faults) => void;
  /** The editor of the text. */
  children: ReactNode;
};

/** The canvas and the chosen step's form. Both only rewrite the text, and are drawn from it. */
export function Design({ text, onText, check, faults, onFaults, children }: Props) {
  const editor = useEditor(text, onText);
  const { obstacle, lastChange } = editor;
  const needs = new Map(check?.saga?.steps.map(({ name, needs }) => [name, needs]));
  const steps = editor.steps.map((step) => ({ ...step, needs: needs.get(step.name) ?? [] }));
  const problems = check?.problems ?? [];
  const [selected, setSelected] = useState(-1);
  const step = obstacle ? undefined : steps[selected];
  // Otherwise the form would come and go, moving the text, with each key that breaks or mends it.
  if (!step && selected >= 0) setSelected(-1);

  const change = (what: string, edit: Edit, thenSelect: number) => {
    const { error } = editor.apply(what, edit);
    if (error) toast(`Make this change in the YAML. ${error}`, "refused");
    else setSelected(thenSelect);
  };
  const editing: Editing = {
    move(from, to) {
      if (steps[to] && to !== from) change(`moving ${steps[from]?.name}`, (file) => moveStep(file, from, to), to);
    },
    connect(from, to) {
      const [first, then] = [steps[from], steps[to]];
      if (!first || !then || first === then || then.after.includes(first.name)) return;
      change(`putting ${then.name} after ${first.name}`, (file) => setAfter(file, to, [...then.after, first.name]), to);
    },
    remove: (index) => change(`removing ${steps[index]?.name}`, (file) => removeStep(file, index), -1),
  };
  const additions = NEW_STEPS.map(({ fields, ...item }) => {
    const place = step ? selected + 1 : steps.length;
    const onSelect = () => change(`adding step ${place + 1}`, (file) => addStep(file, place, fields), place);
    return { ...item, disabled: !!obstacle, onSelect };
  });

  const faultOf = (name: string) => (Object.hasOwn(faults, name) ? faults[name] : undefined);
  const setFault = (name: string, fault: InjectedFault | "none", formerName = name) => {
    const { [formerName]: _, ...others } = faults;
    onFaults(fault === "none" ? others : { ...others, [name]: fault });
  };
  const statusOf = ({ name, approval, isTool, undo }: Step, index: number): Status | undefined => {
    const isWrong = !obstacle && problems.some(({ field, warning }) => !warning && field.startsWith(`steps.${index}.`));
    if (isWrong) return { word: "To fix", tone: "refused", icon: CircleAlert };
    if (faultOf(name)) return { word: `Will ${faultOf(name)}`, tone: "refused", icon: Zap };
    if (approval) return { word: "Asks first", tone: "neutral", icon: Hand };
    return isTool && !undo ? { word: "No undo", tone: "neutral", icon: TriangleAlert } : undefined;
  };
  const undo = () => {
    editor.undo();
    setSelected(-1);
  };

  return (
    <div className="saga-split">
      <div className="saga-design" data-stale={!!obstacle || undefined}>
        <Toolbar>
          <Menu label="Add a step" items={additions}>
            <Plus /> Add a step
          </Menu>
          <span className="grow" />
          <Button
            variant="ghost"
            icon={Undo2}
            command="Undo the last change"
            disabled={!lastChange}
            title={lastChange && `Undo ${lastChange}`}
            onClick={undo}
          >
            Undo
          </Button>
        </Toolbar>
        {obstacle && (
          <Callout tone="waiting" icon={TriangleAlert} title={obstacle}>
            Fix it there, and the canvas can edit again.
          </Callout>
        )}
        {steps.length > 0 || obstacle ? (
          <Diagram
            steps={steps}
            statusOf={statusOf}
            selected={selected}
            onSelect={setSelected}
            editing={obstacle ? undefined : editing}
          />
        ) : (
          <EmptyState icon={Workflow} title="No steps yet">
            Add a step that asks an agent or calls a tool.
          </EmptyState>
        )}
        {!obstacle && (
          <footer className="small muted">
            Steps commit from the top. Drag one to move it, or drag its dot to a step that must come after it.
          </footer>
        )}
      </div>
      <div className="saga-source">
        {step && (
          <section className="saga-form" aria-label="Step">
            <Toolbar>
              <h3 className="grow truncate">{step.name}</h3>
              <IconButton
                icon={ArrowUp}
                label="Move up (Alt+↑)"
                command="Move the step up"
                disabled={selected === 0}
                onClick={() => editing.move(selected, selected - 1)}
              />
              <IconButton
                icon={ArrowDown}
                label="Move down (Alt+↓)"
                command="Move the step down"
                disabled={selected === steps.length - 1}
                onClick={() => editing.move(selected, selected + 1)}
              />
              <IconButton
                icon={Trash2}
                label="Remove the step"
                command="Remove the step"
                onClick={() => editing.remove(selected)}
              />
              <IconButton icon={X} label="Close the form" onClick={() => setSelected(-1)} />
            </Toolbar>
            <div className="saga-side">
              <StepForm
                key={`${selected} of ${steps.length}`}
                editor={editor}
                index={selected}
                step={step}
                problems={problems}
                onRenamed={(name) => setFault(name, faultOf(step.name) ?? "none", step.name)}
              />
            </div>
            <footer className="row">
              <span className="grow small muted">In the next run, make it</span>
              <SegmentedControl
                label={`What ${step.name} does in the next run`}
                value={faultOf(step.name) ?? "none"}
                options={FAULTS}
                onChange={(fault) => setFault(step.name, fault)}
              />
            </footer>
          </section>
        )}
        {children}
      </div>
    </div>
  );
}
