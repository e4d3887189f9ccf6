import type { AgentSummary, GuideProgress } from "../api";
import type { Route } from "../shell";

type Milestone = Exclude<keyof GuideProgress, "granted">;

export type Step = {
  milestone: Milestone;
  title: string;
  text: string;
  /** Absent for the step that is done on this screen. */
  button?: { label: string; to: Route };
};

type Wording = Record<Milestone, [title: string, text: string]>;

const ANY_PROJECT: Wording = {
  hasIdentity: [
    "Make your identity",
    "A key on this machine, with no account. Every mandate starts with its signature.",
  ],
  hasGranted: ["Grant a mandate", "Sign what an agent may do, how much it may spend, and for how long."],
  hasDelegated: ["Delegate part of it", "Drag from the mandate to another agent. A child can only ever be narrower."],
  hasSpent: [
    "Let an agent spend",
    "Give a tool a price in tools.json, and run an agent that calls it under the mandate.",
  ],
  wasDenied: ["See a refusal", "Ask for more than the mandate allows. The trace names the link that said no."],
  hasAnswered: ["Approve a gated tool", "A tool that is unmarked, or marked for approval, waits for your answer."],
  hasRealModel: [
    "Switch to a real model",
    "Move an agent to Anthropic, Gemini, Ollama or any OpenAI-compatible server.",
  ],
  hasPublished: [
    "Serve and publish",
    "Put an agent on a local port and in a registry, where the official SDK finds it.",
  ],
};

const EXAMPLE: Wording = {
  ...ANY_PROJECT,
  hasGranted: [
    "Grant $500 to the orchestrator",
    "Sign a mandate for $500, book-flights and one hour. It can do no more.",
  ],
  hasDelegated: [
    "Delegate $200 to the flight agent",
    "Drag from the mandate to pass part of it on. Try $501: it cannot be chosen.",
  ],
  hasSpent: ["Book a fare", "The orchestrator hands the job on, and each step is checked before $180 is spent."],
  wasDenied: ["See a refusal", "A second fare does not fit in $200. It is refused before the tool runs."],
  hasAnswered: ["Approve a gated tool", "Emailing the itinerary waits until you say yes."],
};

/** The guided path. Each button leads to its screen with the agent, mandate and message filled in. */
export function stepsFor(isExample: boolean, agents: AgentSummary[], granted: GuideProgress["granted"]): Step[] {
  const runnable = agents.filter(({ manifest, remote }) => manifest && !remote);
  const rootOf = (agent?: AgentSummary) => granted[agent?.identity?.party.did ?? ""];
  const named = (wanted: string) => runnable.find(({ name }) => isExample && name === wanted);
  const lead = named("orchestrator") ?? runnable.find(rootOf) ?? runnable[0];
  const worker = (named("flights") ?? lead)?.name;
  const mandate = rootOf(lead);

  const withAgent = (label: string, to: Route) =>
    lead ? { label, to } : { label: "Add an agent first", to: { screen: "agents" } satisfies Route };
  const grant = (label: string) => withAgent(label, { screen: "mandates", grantTo: lead?.name });
  const withMandate = (label: string, to: Route) => (mandate ? { label, to } : grant("Grant a mandate first"));
  const ask = (label: string, message: string) =>
    withMandate(isExample ? label : "Open the playground", {
      screen: "playground",
      agent: lead?.name,
      mandate,
      ...(isExample && { message }),
    });

  const buttons: Record<Milestone, Step["button"]> = {
    hasIdentity: undefined,
    hasGranted: grant("Grant a mandate"),
    hasDelegated: withMandate("Open the mandate", { screen: "mandates", id: mandate }),
    hasSpent: ask("Book a flight", "Book a flight to Auckland"),
    wasDenied: ask("Book the flight back", "Book the flight back"),
    hasAnswered: ask("Email the itinerary", "Email me the itinerary"),
    hasRealModel: withAgent("Choose a model", { screen: "agents", name: worker, focus: "provider" }),
    hasPublished: withAgent("Serve and publish", { screen: "hub", agent: worker }),
  };
  return (Object.keys(buttons) as Milestone[]).map((milestone) => {
    const [title, text] = (isExample ? EXAMPLE : ANY_PROJECT)[milestone];
    return { milestone, title, text, button: buttons[milestone] };
  });
}
