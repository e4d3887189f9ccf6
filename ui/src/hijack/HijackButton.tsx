import { VenetianMask } from "lucide-react";
import { useState } from "react";
import { Button, onDemand } from "../components";
import { useShortcut } from "../shell";

const HijackDialog = onDemand(() => import("./HijackDialog"), "HijackDialog");

/** Give an agent's name, a mandate's id or a template's name, or both. */
type Props = { agent?: string; mandate?: string; variant?: "default" | "ghost" };

export function HijackButton({ agent, mandate, variant }: Props) {
  const [open, setOpen] = useState(false);
  useShortcut({ label: "Run the hijack test", run: () => setOpen(true) });
  return (
    <>
      <Button variant={variant} icon={VenetianMask} onClick={() => setOpen(true)}>
        Hijack test
      </Button>
      {open && <HijackDialog agent={agent} mandate={mandate} onClose={() => setOpen(false)} />}
    </>
  );
}
