import { Button } from "../../components";
import type { GrantStart } from "../form/GrantDialog";

export function FirstGrant({ onGrant }: { onGrant: (start: GrantStart) => void }) {
  return (
    <div className="canvas-first">
      <h2>No mandates yet</h2>
      <p className="muted">
        A mandate says what an agent may do and spend for you, and until when. Drag the handle above onto an agent
        below, or start here.
      </p>
      <Button variant="primary" onClick={() => onGrant({})}>
        Grant the first mandate
      </Button>
    </div>
  );
}
