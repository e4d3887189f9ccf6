import { Play, SlidersHorizontal, Square } from "lucide-react";
import { useState } from "react";
import type { TestTraffic } from "../../api";
import { Button, Checkbox, ConfirmDialog, counted, Section, SegmentedControl } from "../../components";
import { useShortcut, useStore } from "../../shell";
import { liveQuestion, stopTests } from "./activeRun";
import { OptionsDialog } from "./OptionsDialog";
import type { Runner, RunOptions } from "./useRunner";

const TRAFFIC = [
  { value: "real", label: "Normal" },
  { value: "record", label: "Record" },
  { value: "replay", label: "Replay" },
] as const;

const MEANINGS: Record<TestTraffic, string> = {
  real: "Models and read-only tools are really called",
  record: "Models and read-only tools are really called, and their answers are saved in tests/recordings",
  replay: "Answers come from tests/recordings, with no network, key or server",
};

export function RunButton({ runner: { active, isLive, run }, label }: { runner: Runner; label: string }) {
  useShortcut({ label: "Run the tests", shortcut: "run", enabled: !active, run: () => run() });
  useShortcut({ label: "Stop the tests", shortcut: "stop", enabled: !!active, run: stopTests });
  return active ? (
    <Button icon={Square} shortcut="stop" busy={active.isStopping} onClick={stopTests}>
      Stop
    </Button>
  ) : (
    <Button icon={Play} variant="primary" shortcut="run" onClick={() => run()}>
      {isLive ? `${label} live` : label}
    </Button>
  );
}

export function RunOptionsBar({ runner }: { runner: Runner }) {
  const { options, change, run, active, canGoLive, isLive } = runner;
  const [isOpen, setOpen] = useState(false);
  const runWith = (traffic: TestTraffic) => {
    change({ traffic });
    run({ traffic, live: false });
  };
  useShortcut({ label: "Record the tests", enabled: !active, run: () => runWith("record") });
  useShortcut({ label: "Replay the tests", enabled: !active, run: () => runWith("replay") });
  useShortcut({ label: "Run the tests live", enabled: !active && canGoLive, run: () => run({ live: true }) });
  useShortcut({ label: "Repeat the tests, or compare agents and models", run: () => setOpen(true) });
  const chosen = describe(options);
  return (
    <div className="toolbar tests-options">
      <span title={MEANINGS[options.traffic]}>
        <SegmentedControl
          label="Traffic"
          value={options.traffic}
          options={TRAFFIC}
          onChange={(traffic) => change({ traffic })}
        />
      </span>
      {canGoLive && (
        <span title="Really call what is listed under live">
          <Checkbox label="Live" checked={isLive} onChange={(live) => change({ live })} />
        </span>
      )}
      <Button variant={chosen ? "default" : "ghost"} icon={SlidersHorizontal} onClick={() => setOpen(true)}>
        {chosen ? `Options: ${chosen}` : "Options"}
      </Button>
      {isOpen && <OptionsDialog runner={runner} onClose={() => setOpen(false)} />}
    </div>
  );
}

function describe({ repeat, agents, models }: RunOptions) {
  return [
    repeat && repeat > 1 && `${repeat} times`,
    agents?.length && counted(agents.length, "agent"),
    models?.length && counted(models.length, "model"),
  ]
    .filter(Boolean)
    .join(", ");
}

export function LiveConfirmation() {
  const question = useStore(liveQuestion);
  if (!question) return null;
  return (
    <ConfirmDialog
      title="Really call these?"
      confirmLabel="Call them"
      danger
      onConfirm={() => question.answer(true)}
      onClose={() => question.answer(false)}
    >
      <p>
        Wherever no stub fits, they are called for real, in every case and every repeat. What they send, book or pay is
        not undone.
      </p>
      {question.suites.map(({ name, outline }) => (
        <Section key={name} title={name}>
          <code>{outline?.live.join(", ")}</code>
        </Section>
      ))}
    </ConfirmDialog>
  );
}
