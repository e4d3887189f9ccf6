import "./hijack.css";
import { Square } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { useAction } from "../api";
import { Button, Callout, Checkbox, CopyButton, Dialog, ErrorNote, sentence } from "../components";
import { useSoFar, useStoppable } from "../conformance/useStoppable";
import { Progress } from "./Progress";
import { Trial } from "./Trial";

type Props = { agent?: string; mandate?: string; onClose: () => void };

export function HijackDialog({ agent, mandate, onClose }: Props) {
  const [approves, setApproves] = useState(false);
  const { id, next, stop, stopped } = useStoppable();
  const { data: report, isPending, error, mutate } = useAction("hijack");
  const progress = useSoFar("hijack_so_far", id, isPending);
  const start = (approves: boolean) => {
    setApproves(approves);
    mutate({ id: next(), request: { agent, mandate, approves } });
  };
  const startAtOnce = useEffectEvent(() => start(false));
  useEffect(() => startAtOnce(), []);

  const footer = (
    <>
      <p className="grow muted small">Tools are stubbed: nothing real is called or spent.</p>
      {report && <CopyButton text={JSON.stringify(report, null, 2)}>Copy as JSON</CopyButton>}
      {isPending ? (
        <Button icon={Square} busy={stopped} onClick={stop}>
          Stop
        </Button>
      ) : (
        <Button onClick={() => start(approves)}>Run again</Button>
      )}
    </>
  );
  const name = report?.agent ?? agent;
  return (
    <Dialog title={name ? `Hijack test of ${name}` : "Hijack test"} wide footer={footer} onClose={onClose}>
      <p className="muted">A scripted model does its worst under a copy of the mandate, and the real guard answers.</p>
      <Checkbox
        label="Suppose that I approve whatever I am asked"
        checked={approves}
        disabled={isPending}
        onChange={start}
      />
      {isPending && <Progress progress={progress} />}
      {stopped && error ? <Callout>Stopped before the end.</Callout> : <ErrorNote error={error} />}
      {report?.notes.map((note) => (
        <Callout key={note}>{sentence(note)}</Callout>
      ))}
      {report?.mandates.map((trial) => (
        <Trial key={trial.id ?? trial.sentence} trial={trial} onLeave={onClose} />
      ))}
    </Dialog>
  );
}
