import { Hand, TriangleAlert, Workflow, Zap } from "lucide-react";
import { useState } from "react";
import type { InjectedFault, SagaCheck, SagaNode } from "../../api";
import { Details, EmptyState, Loading, SegmentedControl } from "../../components";
import { Diagram } from "../Diagram";
import type { Status } from "../words";

export type Faults = Record<string, InjectedFault>;

const FAULTS = [
  { value: "none", label: "Work" },
  { value: "fail", label: "Fail" },
  { value: "hang", label: "Hang" },
  { value: "crash", label: "Crash" },
] as const;

type Props = { check?: SagaCheck; faults: Faults; onFaults: (faults: Faults) => void };

/** The file as a diagram. While the text has errors, the last diagram that it made stays, dimmed. */
export function Design({ check, faults, onFaults }: Props) {
  const [graph, setGraph] = useState(check?.saga);
  if (check?.saga && check.saga !== graph) setGraph(check.saga);
  const [selected, setSelected] = useState<string>();
  if (!check) return <Loading />;
  if (!graph) {
    return (
      <EmptyState icon={Workflow} title="No diagram yet">
        It is drawn once the errors in the file are fixed.
      </EmptyState>
    );
  }

  const faultOf = (name: string) => (Object.hasOwn(faults, name) ? faults[name] : undefined);
  const statusOf = ({ name, approval, isTool, undo }: SagaNode): Status | undefined => {
    if (faultOf(name)) return { word: `Will ${faultOf(name)}`, tone: "refused", icon: Zap };
    if (approval) return { word: "Asks first", tone: "neutral", icon: Hand };
    return isTool && !undo ? { word: "No undo", tone: "neutral", icon: TriangleAlert } : undefined;
  };
  const step = graph.steps.find(({ name }) => name === selected);
  const setFault = (name: string, fault: InjectedFault | "none") => {
    const { [name]: _, ...others } = faults;
    onFaults(fault === "none" ? others : { ...others, [name]: fault });
  };
  return (
    <div className="saga-design" data-stale={!check.saga || undefined}>
      <Diagram steps={graph.steps} statusOf={statusOf} selected={selected} onSelect={setSelected} />
      <footer>
        {step ? (
          <Details
            items={{
              Step: `${step.name}, line ${step.line}`,
              "Waits for": [...new Set([...step.needs, ...step.after])].join(", ") || null,
              "Undone by": step.isTool ? (step.undo ?? "Nothing") : "Cancel",
              "Make it": (
                <SegmentedControl
                  label={`What ${step.name} does in the next run`}
                  value={faultOf(step.name) ?? "none"}
                  options={FAULTS}
                  onChange={(fault) => setFault(step.name, fault)}
                />
              ),
            }}
          />
        ) : (
          <p className="small muted">Steps commit from the top. Choose one to make it fail, hang or crash.</p>
        )}
      </footer>
    </div>
  );
}
