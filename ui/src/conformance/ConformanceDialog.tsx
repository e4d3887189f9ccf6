import "./conformance.css";
import { LoaderCircle, Square } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { type ConformanceReport, useAction } from "../api";
import { Button, Callout, CopyButton, Dialog, ErrorNote, Id } from "../components";
import { CheckList, Tally, TIERS } from "./CheckList";
import { BLANK_OPTIONS, bookingOf, Options } from "./Options";
import { useSoFar, useStoppable } from "./useStoppable";

type Props = { target: string; bearer?: string; caller?: string; onClose: () => void };

export function ConformanceDialog({ target, bearer, caller, onClose }: Props) {
  const [options, setOptions] = useState({ ...BLANK_OPTIONS, bearer: bearer ?? "" });
  const { id, next, stop, stopped } = useStoppable();
  const [showsOptions, setShowsOptions] = useState(false);
  // The options that were just used would otherwise push what they found out of sight.
  const checking = useAction("check_conformance", {
    onSuccess: (_, { request }) => request.booking && setShowsOptions(false),
  });
  const { data: report, isPending } = checking;
  const soFar = useSoFar("conformance_so_far", id, isPending) ?? [];
  const { booking, paramsError } = bookingOf(options);

  const start = () => {
    if (isPending || paramsError) return;
    checking.mutate({ id: next(), request: { target, caller, bearer: options.bearer, booking } });
  };
  const startAtOnce = useEffectEvent(start);
  useEffect(() => startAtOnce(), []);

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
      {stopped && checking.error ? (
        <Callout>Stopped before the end. The mandates that it signed are revoked.</Callout>
      ) : (
        <ErrorNote error={checking.error} />
      )}
      {report && <Verdict report={report} />}
      <details
        className="conformance-options"
        open={showsOptions}
        onToggle={(event) => setShowsOptions(event.currentTarget.open)}
      >
        <summary className="link">Options: a bearer token, reserving and buying</summary>
        <Options value={options} onChange={setOptions} paramsError={paramsError} />
      </details>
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
