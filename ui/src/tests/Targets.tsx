import { useState } from "react";
import { type SuiteOutline, useQueryOf } from "../api";
import { Select } from "../components";
import { ConformanceButton } from "../conformance/ConformanceButton";
import { HijackButton } from "../hijack/HijackButton";

/** The checks that need no suite: a hijack test for an agent that runs here, conformance for one that does not. */
export function Targets({ outline: { agents, template }, bearer }: { outline: SuiteOutline; bearer?: string }) {
  const project = useQueryOf("project", {}, ["project", "identities"]).data;
  const [picked, setPicked] = useState<string>();
  const agent = agents.find((name) => name === picked) ?? agents[0];
  if (!project || !agent) return null;
  const runsHere = project.agents.some(({ name, remote }) => name === agent && !remote);
  const options = agents.map((value) => ({ value, label: value }));
  return (
    <>
      {agents.length > 1 && <Select aria-label="Agent to check" value={agent} options={options} onChange={setPicked} />}
      {runsHere ? (
        <HijackButton agent={agent} mandate={template ?? undefined} variant="ghost" />
      ) : (
        <ConformanceButton url={agent} bearer={bearer} variant="ghost" inPalette />
      )}
    </>
  );
}
