import type { AgentSummary, GuideProgress, ProjectOverview } from "../api";
import type { Route } from "../shell";

export type Step = {
  title: string;
  text: string;
  done: boolean;
  /** Absent for the step that is done on this screen. */
  button?: { label: string; to: Route };
};

const identityStep = (progress: GuideProgress): Step => ({
  title: "Make your identity",
  text: "A key on this machine, with no account. Every mandate starts with its signature.",
  done: progress.hasIdentity,
});

const publishStep = (agent: string | undefined, done: boolean): Step => ({
  title: "Serve and publish",
  text: "Put an agent on a local port and in a registry, where the official SDK finds it.",
  done,
  button: { label: "Serve and publish", to: { screen: "hub", agent } },
});

const rootHeldBy = (agent: AgentSummary | undefined, { granted }: GuideProgress) =>
  granted[agent?.identity?.party.did ?? ""];

/** The path through the travel example. Each button leads to its screen with the agent, mandate and message filled in. */
export function exampleSteps(progress: GuideProgress, agents: AgentSummary[]): Step[] {
  const agent = "orchestrator";
  const mandate = rootHeldBy(
    agents.find(({ name }) => name === agent),
    progress,
  );
  const grant = (label: string) => ({ label, to: { screen: "mandates", grantTo: agent } satisfies Route });
  const withMandate = (label: string, to: Route) => (mandate ? { label, to } : grant("Grant a mandate first"));
  const ask = (label: string, message: string) => withMandate(label, { screen: "playground", agent, mandate, message });
  return [
    identityStep(progress),
    {
      title: "Grant $500 to the orchestrator",
      text: "Sign a mandate for $500, book-flights and one hour. It can do no more.",
      done: progress.hasGranted,
      button: grant("Grant a mandate"),
    },
    {
      title: "Delegate $200 to the flight agent",
      text: "Drag from the mandate to pass part of it on. Try $501: it cannot be chosen.",
      done: progress.hasDelegated,
      button: withMandate("Open the mandate", { screen: "mandates", id: mandate }),
    },
    {
      title: "Book a fare",
      text: "The orchestrator hands the job on, and each step is checked before $180 is spent.",
      done: progress.hasSpent,
      button: ask("Book a flight", "Book a flight to Auckland"),
    },
    {
      title: "See a refusal",
      text: "A second fare does not fit in $200. It is refused before the tool runs.",
      done: progress.wasDenied,
      button: ask("Book the flight back", "Book the flight back"),
    },
    {
      title: "Approve a gated tool",
      text: "Emailing the itinerary waits until you say yes.",
      done: progress.hasAnswered,
      button: ask("Email the itinerary", "Email me the itinerary"),
    },
    {
      title: "Switch to a real model",
      text: "Move an agent to Anthropic, Gemini, Ollama or any OpenAI-compatible server.",
      done: progress.hasRealModel,
      button: { label: "Choose a model", to: { screen: "agents", name: "flights", focus: "provider" } },
    },
    publishStep("flights", progress.hasPublished),
  ];
}

type Work = { project?: ProjectOverview; lastRun?: string; hasSuites: boolean };

/** The path from an empty project to a published agent. Only what was done in this project counts. */
export function ownSteps(progress: GuideProgress, { project, lastRun, hasSuites }: Work): Step[] {
  const agents = project?.agents.filter(({ manifest, remote }) => manifest && !remote) ?? [];
  const listing = (kind: string) =>
    agents.find(({ manifest }) => manifest?.capabilities.some(({ id }) => id.startsWith(kind)));
  const [worker, holder] = [listing("mcp:"), agents.find((agent) => rootHeldBy(agent, progress))];
  const modelled = agents.find(({ scripted }) => !scripted);
  const lead = holder ?? listing("agent:") ?? worker ?? modelled ?? agents[0];
  const playground = { screen: "playground", agent: lead?.name, mandate: rootHeldBy(lead, progress) } satisfies Route;
  return [
    identityStep(progress),
    {
      title: "Add tools",
      text: "Give the command or URL of an MCP server, or paste its configuration.",
      done: !!project?.servers.length,
      button: { label: "Add a server", to: { screen: "tools" } },
    },
    {
      title: "Make an agent",
      text: "Choose its model, and add servers and other agents to its capabilities.",
      done: !!worker,
      button: { label: "Open your agents", to: { screen: "agents", name: modelled?.name } },
    },
    {
      title: "Grant it a mandate",
      text: "Sign what it may do, how much it may spend, and for how long. It can only pass on less.",
      done: !!holder,
      button: { label: "Grant a mandate", to: { screen: "mandates", grantTo: lead?.name } },
    },
    {
      title: "Run it",
      text: "The guard checks each step. A tool that you have not marked waits for your approval.",
      done: !!lastRun,
      button: { label: "Open the playground", to: playground },
    },
    {
      title: "Keep a run as a test",
      text: "Press “Save as test” under a reply. The case has its mandate, its approvals and a stub for each tool.",
      done: hasSuites,
      button: { label: "Open the last run", to: { screen: "playground", run: lastRun } },
    },
    publishStep(
      (worker ?? lead)?.name,
      agents.some(({ identity }) => identity && identity.party.did === progress.lastPublished),
    ),
  ];
}
