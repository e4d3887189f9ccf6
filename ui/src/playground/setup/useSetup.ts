import {
  type AgentSummary,
  type AuthKind,
  type MandateView,
  type RunOverrides,
  type RunRequest,
  useStoredMandates,
} from "../../api";
import { useDraft, useParams } from "../../shell";

/** What the user has chosen. Whatever is absent takes its default. */
type Choices = {
  /** A project agent's name, or else a URL or a DID. */
  agent?: string;
  /** The agent is being typed, and so may spell a project agent's name on the way. */
  isTyped?: boolean;
  /** A mandate's id, or "" for the default mandate. */
  mandate?: string;
  caller?: string;
  auth?: AuthKind;
  bearer?: string;
  keepsBearer?: boolean;
  context?: string;
  capability?: string;
  overrides?: RunOverrides;
  /** The conversation that these choices were made for. */
  sessionId?: string;
};

export type Setup = ReturnType<typeof useSetup>;

/** Who is called, by whom and under what. It holds a token, so it is never persisted. */
export function useSetup(projectPath: string, agents: AgentSummary[]) {
  const [choices, setChoices] = useDraft<Choices>(`playground:setup:${projectPath}`, {});
  const reference = choices.agent ?? leadOf(agents)?.name ?? "";
  const agent = choices.isTyped ? undefined : agents.find(({ name }) => name === reference);
  const isRemote = agent?.remote ?? true;

  const did = agent ? (agent.identity?.party.did ?? agent.manifest?.did) : reference.trim();
  const including = useParams("playground").mandate ?? choices.mandate;
  const { mandates, isReady, error } = useStoredMandates({ only: { heldBy: did ?? "" }, including });
  const usable = mandates
    .filter(({ state, trusted, origin }) => state === "live" && trusted && origin !== "default")
    .toSorted((a, b) => (b.issuedAt ?? "").localeCompare(a.issuedAt ?? ""));
  const held = usable.filter(({ grantee }) => grantee.did === did);
  const wanted = mandates.find(({ id }) => id === choices.mandate);
  const newestGranted = held.find(({ origin }) => origin === "granted");
  const mandate: MandateView | undefined =
    choices.mandate === undefined ? newestGranted : wanted?.origin === "default" ? undefined : wanted;
  // A remote agent can also be shown a mandate that its caller holds.
  const offered = isRemote ? usable : held;

  const context = readContext(choices.context ?? "");
  const request = (message: string): RunRequest => ({
    agent: reference.trim(),
    message,
    caller: choices.caller,
    mandate: mandate?.id,
    context: context.value,
    ...(isRemote
      ? {
          auth: choices.auth,
          bearer: choices.auth === "bearer" ? choices.bearer : undefined,
          capability: choices.capability,
        }
      : { overrides: choices.overrides }),
  });

  return {
    choices,
    /** Changes some choices. */
    choose: (changed: Choices) => setChoices((current) => ({ ...current, ...changed })),
    /** Turns to another agent. Only the context is kept: above all, no token goes along. */
    turnTo: (fresh: Choices) => setChoices((current) => ({ context: current.context, ...fresh })),
    /** The project agent that holds a mandate, or else its holder's DID. */
    holderOf: (id: string) => {
      const holder = mandates.find((one) => one.id === id)?.grantee.did;
      return agents.find(({ identity }) => holder && identity?.party.did === holder)?.name ?? holder;
    },
    isReady,
    readError: error,
    agents,
    reference,
    agent,
    isRemote,
    /** Where a token can be kept for; a DID's address is not known until it is resolved. */
    url: agent ? agent.manifest?.endpoint : reference.startsWith("did:") ? undefined : reference.trim(),
    mandate,
    mandates: mandate && !offered.includes(mandate) ? [mandate, ...offered] : offered,
    contextError: context.error,
    request,
  };
}

/** The agent that hires others is the one that a project is usually talked to through. */
function leadOf(agents: AgentSummary[]): AgentSummary | undefined {
  const hires = ({ manifest }: AgentSummary) => manifest?.capabilities.some(({ id }) => id.startsWith("agent:"));
  return agents.find(hires) ?? agents.find(({ manifest }) => manifest);
}

function readContext(text: string): { value?: RunRequest["context"]; error?: string } {
  if (!text.trim()) return {};
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? { value } : { error: "the context must be a JSON object, in { }" };
  } catch (error) {
    return { error: `the context is not valid JSON: ${(error as Error).message}` };
  }
}
