import { ListChecks } from "lucide-react";
import { useState } from "react";
import { Button, onDemand } from "../components";
import { useShortcut } from "../shell";

const ConformanceDialog = onDemand(() => import("./ConformanceDialog"), "ConformanceDialog");

type Props = {
  /** A URL, a remote agent's name or a DID. For an agent that a registry lists, give its DID: a URL counts as typed. */
  url: string;
  bearer?: string;
  caller?: string;
  variant?: "default" | "ghost";
  disabled?: boolean;
  /** Leave it out of the palette where a screen has many. */
  inPalette?: boolean;
};

export function ConformanceButton({ url, bearer, caller, variant, disabled, inPalette = false }: Props) {
  const [open, setOpen] = useState(false);
  useShortcut({ label: "Check conformance", run: () => setOpen(true), enabled: inPalette && !disabled });
  return (
    <>
      <Button variant={variant} icon={ListChecks} disabled={disabled} onClick={() => setOpen(true)}>
        Check conformance
      </Button>
      {open && <ConformanceDialog target={url} bearer={bearer} caller={caller} onClose={() => setOpen(false)} />}
    </>
  );
}
