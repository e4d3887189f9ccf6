import type { AgentSummary, ProjectOverview } from "../api";
import { Section } from "../components";
import { AUTH_KINDS } from "./auth";
import { CapabilitiesSection } from "./CapabilitiesSection";
import { ChoiceField, NumberField, TextField } from "./fields";
import { IdentityRow } from "./IdentityRow";
import { ModelSection } from "./ModelSection";
import { PolicySection } from "./PolicySection";
import { DelegationSection, ProvidesSection } from "./ProvidesSections";

const MEMORY_KINDS = [
  { value: "none", label: "None" },
  { value: "session", label: "Each conversation" },
];
const PARALLEL = [
  { value: "true", label: "Allowed" },
  { value: "false", label: "One at a time" },
];

export function AgentForm({ name, saved, project }: { name: string; saved?: AgentSummary; project: ProjectOverview }) {
  return (
    <>
      <div className="stack">
        {saved?.manifest && <IdentityRow agent={saved} />}
        <TextField label="Name" path={["name"]} required />
        <TextField
          label="Description"
          path={["description"]}
          rows={2}
          placeholder="What it does, for callers and searches"
        />
      </div>
      <ModelSection />
      <CapabilitiesSection name={name} project={project} />
      <ProvidesSection project={project} />
      <DelegationSection />
      <PolicySection project={project} />
      <Section title="Protocol">
        <div className="agents-pair">
          <ChoiceField label="Memory" path={["memory", "type"]} options={MEMORY_KINDS} unset="Default (none)" />
          <ChoiceField label="Authentication" path={["auth", "type"]} options={AUTH_KINDS} unset="Default (signed)" />
        </div>
        <TextField label="Endpoint" path={["endpoint"]} mono hint="The base URL at which it is served." />
        <TextField label="DID" path={["did"]} mono hint="Left empty, it gets a local identity with its file's name." />
        <TextField label="Protocol version" path={["arohaProtocolVersion"]} placeholder="1.0" required />
      </Section>
      <Section title="Model settings" hint="Never published.">
        <div className="agents-pair">
          <NumberField label="Temperature" path={["studio", "temperature"]} placeholder="The provider's" />
          <NumberField label="Tokens per reply" path={["studio", "maxTokens"]} placeholder="The provider's" />
          <NumberField label="Model calls per turn" path={["studio", "maxSteps"]} placeholder="25" />
          <NumberField label="Tokens per run" path={["studio", "tokenBudget"]} placeholder="500000" />
          <ChoiceField
            label="Parallel tool calls"
            path={["studio", "parallelToolCalls"]}
            options={PARALLEL}
            unset="The provider's"
            encode={(choice) => choice === "true"}
          />
        </div>
      </Section>
    </>
  );
}
