import { PackageOpen } from "lucide-react";
import { useState } from "react";
import type { AgentSummary } from "../../api";
import { Button, onDemand } from "../../components";
import { useShortcut } from "../../shell";

const ExportDialog = onDemand(() => import("./ExportDialog"), "ExportDialog");

export function ExportButton({ agent, unsaved }: { agent?: AgentSummary; unsaved: boolean }) {
  const [open, setOpen] = useState(false);
  const ready = !!agent?.manifest && !agent.remote && !unsaved;
  useShortcut({ label: "Export the agent", enabled: ready, run: () => setOpen(true) });
  if (agent?.remote) return null;
  return (
    <>
      <Button
        icon={PackageOpen}
        disabled={!ready}
        title={ready ? undefined : "Save it without errors first"}
        onClick={() => setOpen(true)}
      >
        Export
      </Button>
      {open && agent && <ExportDialog agent={agent} onClose={() => setOpen(false)} />}
    </>
  );
}
