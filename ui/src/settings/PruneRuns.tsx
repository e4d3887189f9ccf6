import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { act, type Pruning, useQueryOf } from "../api";
import { Button, Checkbox, Dialog, ErrorNote, Field, formatTime, Loaded, Section, Select } from "../components";
import { toast, useShortcut } from "../shell";

const AGES = [
  { value: "1y", label: "Older than a year" },
  { value: "90d", label: "Older than 90 days" },
  { value: "30d", label: "Older than 30 days" },
  { value: "7d", label: "Older than a week" },
  { value: "0s", label: "Any age" },
];
/** Progress shows, and cancelling takes effect, between calls. */
const RUNS_PER_CALL = 5000;

const countOf = (runs: number) => `${runs.toLocaleString()} ${runs === 1 ? "run" : "runs"}`;

export function PruneRuns() {
  const [isOpen, setOpen] = useState(false);
  useShortcut({ label: "Prune old runs", run: () => setOpen(true) });
  return (
    <Section
      title="Old runs"
      hint="Pruning frees the space that their traces take. The ledger and the audit log stay whole."
      actions={<Button onClick={() => setOpen(true)}>Prune old runs…</Button>}
    >
      {isOpen && <PruneDialog onClose={() => setOpen(false)} />}
    </Section>
  );
}

function PruneDialog({ onClose }: { onClose: () => void }) {
  const [olderThan, setOlderThan] = useState("30d");
  const [allProjects, setAllProjects] = useState(false);
  const [pruned, setPruned] = useState(0);
  const isCancelled = useRef(false);
  const plan = useQueryOf("preview_pruning", { olderThan, allProjects }, [], { staleTime: 0 });
  const prune = useMutation({
    mutationFn: async ({ before, runs }: Pruning) => {
      let done = 0;
      for (let last = RUNS_PER_CALL; last === RUNS_PER_CALL && done < runs && !isCancelled.current; ) {
        setPruned(done);
        last = await act("prune_runs", { before, allProjects, most: RUNS_PER_CALL });
        done += last;
      }
      setPruned(done);
      const megabytes = (await act("reclaim_space", {})) / 1e6;
      toast(`Pruned ${countOf(done)}${megabytes < 0.1 ? "" : `, and freed ${megabytes.toFixed(1)} MB`}`, "ok");
    },
    onSuccess: onClose,
  });
  const cancel = () => {
    isCancelled.current = true;
    onClose();
  };
  const counted = plan.isFetching ? undefined : plan.data;
  return (
    <Dialog
      title="Prune old runs"
      onClose={cancel}
      footer={
        <>
          <Button onClick={cancel}>Cancel</Button>
          <Button
            variant="danger"
            busy={prune.isPending}
            disabled={!counted?.runs}
            onClick={() => counted && prune.mutate(counted)}
          >
            {counted?.runs ? `Prune ${countOf(counted.runs)}` : "Prune"}
          </Button>
        </>
      }
    >
      <p>Their traces, and what agents remember of them, are removed for good. Payments and audit entries stay.</p>
      {prune.isPending ? (
        <p role="status">
          Pruned {pruned.toLocaleString()} of {countOf(prune.variables.runs)}…
        </p>
      ) : (
        <>
          <Field label="Age">
            <Select value={olderThan} options={AGES} onChange={setOlderThan} />
          </Field>
          <Checkbox label="In every project" checked={allProjects} onChange={setAllProjects} />
          <Loaded query={plan}>
            {({ before, runs, kept }) => (
              <p role="status" className="muted">
                {countOf(runs + kept)} ended before {formatTime(before)}.
                {kept > 0 && ` ${countOf(kept)} must stay, for a hold, an unfinished saga, a later message or a fork.`}
              </p>
            )}
          </Loaded>
        </>
      )}
      <ErrorNote error={prune.error} />
    </Dialog>
  );
}
