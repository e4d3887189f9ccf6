import { Bot } from "lucide-react";
import type { ReactNode } from "react";
import { type MandateView, useQueryOf } from "../../api";
import { Button, useGrowing } from "../../components";

type TrayProps = { source?: MandateView; onChoose: (agent: string) => void; children: ReactNode };

/** The project's agents, to drop a handle on or to press. */
export function Tray({ source, onChoose, children }: TrayProps) {
  const agents = useQueryOf("project", {}, ["project", "identities"]).data?.agents.filter(({ manifest }) => manifest);
  const [shown, end] = useGrowing(agents ?? []);
  return (
    <div className="canvas-tray">
      <section aria-label="Agents" className="row grow">
        {!!agents?.length && <span className="muted small numeric">{source ? "Delegate to" : "Grant to"}</span>}
        {shown.map(({ name }) => (
          <Button key={name} icon={Bot} data-holder={name} data-name={name} onClick={() => onChoose(name)}>
            {name}
          </Button>
        ))}
        {end}
      </section>
      {children}
    </div>
  );
}
