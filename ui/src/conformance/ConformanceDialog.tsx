import "./conformance.css";
import { LoaderCircle, Square } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { type ConformanceCheck, type ConformanceReport, call, useAction } from "../api";
import { Button, Callout, CopyButton, Dialog, ErrorNote, Id } from "../components";
import { CheckList, Tally, TIERS } from "./CheckList";
import { BLANK_OPTIONS, bookingOf, Options } from "./Options";
import { useStoppable } from "./useStoppable";

const POLL_MS = 200;

type Props = { target: string; bearer?: string; caller?: string; onClose: () => void };

export function ConformanceDialog({ target, bearer, caller, onClose }: Props) {
  const [options, setOptions] = useState({ ...BLANK_OPTIONS, bearer: bearer ?? "" });
  const [soFar, setSoFar] = useState<ConformanceCheck[]>([]);
  const { id, next, stop, stopped } = useStoppable();
  const checking = useAction("check_conformance");
  const { data: report, isPending } = checking;
  const { booking, paramsError } = bookingOf(options);

  const start = () => {
    if (isPending || paramsError) return;
    setSoFar([]);
    checking.mutate({ id: next(), request: { target, caller, bearer: options.bearer, booking } });
  };
  const startAtOnce = useEffectEvent(start);
  useEffect(() => startAtOnce(), []);
  useEffect(() => {
    if (!isPending) return;
    const keep = (checks: ConformanceCheck[]) => checks.length > 0 && setSoFar(checks);
    const timer = setInterval(() => call("conformance_so_far", { id }).then(keep), POLL_MS);
    return () => clearInterval(timer);
  }, [id, isPending]);

  const footer = (
    <>
      <p className="grow muted small">Mandate Studio's own checks, not Aroha Labs' certification.</p>
      {report && <CopyButton text={JSON.stringify(report, null, 2)}>Copy as JSON</CopyButton>}
      {isPending ? (
        <Button key="stop" icon={Square} busy={stopped} onClick={stop}>
          Stop
        </Button>
      ) : (
        // Buying is never what Enter does.
        <Button key="start" variant={booking?.commit ? "danger" : "primary"} disabled={!!paramsError} onClick={start}>
          {booking ? (booking.commit ? "Buy, undo and check" : "Reserve and check") : "Check again"}
        </Button>
      )}
    </>
  );
  return (
    <Dialog title="Conformance" wide footer={footer} onClose={onClose}>
      <Id value={report?.url ?? target} length={80} />
      {isPending && (
        <p className="row muted" role="status">
          <LoaderCircle className="spin" /> Checking: {soFar.length} done
        </p>
      )}
      {stopped && checking.error ? <Callout>Stopped before the end.</Callout> : <ErrorNote error={checking.error} />}
      {report && <Verdict report={report} />}
      <Options value={options} onChange={setOptions} paramsError={paramsError} />
      <CheckList checks={report?.checks ?? soFar} />
    </Dialog>
  );
}

function Verdict({ report: { tier, checks, admitted, caller } }: { report: ConformanceReport }) {
  return (
    <>
      <section className="card row wrap" aria-label="Tier">
        <div className="grow">
          <p className="conformance-tier">{TIERS[tier].name}</p>
          <p className="muted">{TIERS[tier].means}</p>
        </div>
        <Tally checks={checks} />
      </section>
      {!admitted && (
        <Callout tone="waiting" title="It accepted no request, so its refusals show nothing">
          Give its bearer token under Options, or have its owner admit and trust you: <Id value={caller} />
        </Callout>
      )}
    </>
  );
}
