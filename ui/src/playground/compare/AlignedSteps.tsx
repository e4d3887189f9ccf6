import { useMemo, useState } from "react";
import { Badge, Button, Checkbox, counted, Section } from "../../components";
import { describeStep } from "../trace/describe";
import type { Step, Trace } from "../trace/Trace";
import { align, contentOf, type Pair } from "./align";
import { TextPair } from "./TextPair";

const PAGE = 200;

export function AlignedSteps({ left, right }: { left: Trace; right: Trace }) {
  // A trace grows in place, so its length stands for its contents.
  const pairs = useMemo(() => align(left.rows(), right.rows()), [left, right, left.length, right.length]);
  const [onlyDifferences, setOnlyDifferences] = useState(false);
  const [most, setMost] = useState(PAGE);
  const differences = pairs.filter(({ differs }) => differs);
  const shown = onlyDifferences ? differences : pairs;
  return (
    <Section
      title="Steps"
      hint={`${counted(differences.length, "difference")} in ${counted(pairs.length, "step")}`}
      actions={<Checkbox label="Only differences" checked={onlyDifferences} onChange={setOnlyDifferences} />}
    >
      <div>
        {shown.slice(0, most).map((pair) => (
          <PairRow key={`${pair.left?.event.span}/${pair.right?.event.span}`} pair={pair} />
        ))}
      </div>
      {shown.length > most && <Button onClick={() => setMost(most + PAGE)}>Show more steps</Button>}
    </Section>
  );
}

function PairRow({ pair: { left, right, differs } }: { pair: Pair }) {
  const [isOpen, setOpen] = useState(false);
  const mark = left && right ? "differs" : "only here";
  return (
    <div className="compare-step" data-differs={differs || undefined}>
      <button type="button" className="compare-pair" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Half step={left} mark={!right && mark} />
        <Half step={right} mark={differs && mark} />
      </button>
      {isOpen && <TextPair mono left={contentOf(left)} right={contentOf(right)} />}
    </div>
  );
}

function Half({ step, mark }: { step?: Step; mark: string | false }) {
  if (!step) return <span />;
  const { icon: Icon, title, note, tone } = describeStep(step);
  return (
    <span className="step-name" data-tone={tone} style={{ paddingLeft: 8 + step.depth * 10 }}>
      <Icon />
      <span className="truncate">{title}</span>
      {note && <span className="step-note truncate">{note}</span>}
      <span className="grow" />
      {mark && <Badge>{mark}</Badge>}
    </span>
  );
}
