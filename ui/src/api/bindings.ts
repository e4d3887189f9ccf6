// Generated from Rust by `cargo test -p mandate-studio`.

export type Access = "none" | "read" | "write" | "read-write";

export type ActingFor = "payer" | "payee";

export type AgentCheck = { 
/**
 * As understood; absent if any problem is an error.
 */
manifest: Manifest | null, problems: Array<FileProblem>, };

/**
 * The identity that an agent runs under.
 */
export type AgentIdentity = { party: Party, 
/**
 * The file names a DID whose key we lack, so this local identity answers for it and never publishes.
 */
standIn: boolean, };

export type AgentListing = { 
/**
 * Why the manifest could not be fetched or trusted.
 */
manifestProblem: string | null, did: Did, didHash: string, manifestCID: string, publicKeyB64: string, endpointUrl: string | null, capabilityIds: Array<string>, visibility: RecordVisibility, active: boolean | null, 
/**
 * 0 to 10,000.
 */
reputationScore: number | null, publishedBy: string | null, registeredAt: number | null, lastUpdatedAt: number | null, keyVersion: number | null, keyRotatedAt: number | null, name: string | null, description: string | null, 
/**
 * Their ids.
 */
capabilities: Array<string>, };

export type AgentSource = { path: string, text: string, 
/**
 * Given back when saving, so that an edit made outside is never overwritten.
 */
revision: string, };

/**
 * A broken file is listed too, with its first error and no manifest.
 */
export type AgentSummary = { name: string, manifest: Manifest | null, error: FileProblem | null, scripted: boolean, remote: boolean, 
/**
 * Absent until it first needs one.
 */
identity: AgentIdentity | null, provides: { [key in string]: Array<string> }, };

export type ApprovalAnswer = { "decision": "approve" } | { "decision": "edit", arguments: string, } | { "decision": "reject" } | { "decision": "respond", text: string, };

export type ApprovalMode = "wait" | "approve" | "reject";

export type ApprovalRequest = { id: string, runId: string | null, agent: Did, 
/**
 * Absent when a remote agent asks on its own account.
 */
mandateId: string | null, action: string, 
/**
 * As JSON text, so that no reader rounds a number or reorders a key before the person sees it.
 */
arguments: string, amountUsd: Usd | null, 
/**
 * The tool is not marked, so nothing caps what it costs.
 */
uncapped: boolean, reason: string, askedAt: Timestamp, expiresAt: Timestamp, };

export type AuditFormat = "jsonl" | "csv";

export type AuditKind = "grant" | "revoke" | "allow" | "ask" | "deny" | "approve" | "reject" | "hold" | "spend" | "release";

export type AuditRow = { actorParty: Party | null, amountUsd: Usd, seq: number, at: Timestamp, kind: AuditKind, actor: string, mandateId: string, action: string, amountMicros: number, detail: string, 
/**
 * Empty in the first entry.
 */
previous: string, 
/**
 * SHA-256 of the entry's canonical JSON with this member empty.
 */
hash: string, };

/**
 * Anyone can recompute hashes, so a whole log is proved by comparing `head` with one noted earlier.
 */
export type AuditSummary = { entries: number, head: string, };

export type AuthKind = "none" | "bearer" | "aroha-sig";

export type Capability = { 
/**
 * `mcp:SERVER`, `skill:NAME`, `agent:NAME-OR-DID`, or a name for something that the agent offers.
 */
id: string, name?: string, 
/**
 * The author's own label.
 */
trustLevel?: string, };

export type ChainCheck = { rule: ChainRule, fault: ChainFault | null, };

/**
 * Why a chain is not valid, and where.
 */
export type ChainFault = { 
/**
 * Counted from 0 at the root; absent when the text could not be split into links.
 */
link: number | null, field: string | null, message: string, };

export type ChainRule = "uniqueId" | "signature" | "grantee" | "lineage" | "narrowing" | "time" | "revocation";

/**
 * Where a secret is kept.
 */
export type Custody = "keychain" | "passphrase" | "temporary";

/**
 * A party's identifier. Other SDKs sign for any non-empty string, so deserialising takes that too;
 * what a person types goes through `FromStr`, which holds it to a grammar.
 */
export type Did = string;

export type DidKind = "rotatable" | "selfCertifying" | "named" | "web" | "foreign";

export type DraftPreview = { problems: Array<FieldProblem>, 
/**
 * What would be signed, if there is no problem.
 */
sentence: string | null, };

export type Effect = "readOnly" | "reversible" | "irreversible";

export type Envelope = { 
/**
 * Who signed the request.
 */
from: Did | null, to: Did | null, sessionId: string, messageId: string, 
/**
 * The chain that came with the request, root first and joined by `~`. Only a claim until it is verified.
 */
mandateToken: string | null, 
/**
 * Never read from the wire: whoever verifies the chain fills it in.
 */
spendingCap: Usd | null, message: string, history: Array<HistoryTurn>, context: { [key in string]: JsonValue }, signature: string | null, 
/**
 * When it was signed, or else when it arrived.
 */
timestamp: Timestamp, nonce: string | null, };

/**
 * A code exists where a caller acts on it.
 */
export type ErrorCode = "bad_input" | "refused" | "conflict" | "untrusted" | "keys_unavailable" | "wrong_passphrase" | "failed";

export type FieldProblem = { field: string, message: string, 
/**
 * Well-formed, but more than the parent allows.
 */
widens: boolean, };

export type FileProblem = { 
/**
 * Such as `capabilities.0.id`; empty for the file as a whole.
 */
field: string, 
/**
 * Counted from 1.
 */
line: number, column: number, message: string, 
/**
 * The file can still be used.
 */
warning: boolean, };

export type ForkPoint = { runId: string, span: number, };

export type ForkRequest = { runId: string, 
/**
 * The step to edit, at any depth.
 */
span: number, edit: StepEdit, 
/**
 * The original run's, unless set.
 */
mandate?: string, overrides?: RunOverrides, approvals?: ApprovalMode, };

export type FreePrice = "free";

/**
 * Something that a mandate for one agent could allow.
 */
export type Grantable = { id: string, kind: GrantableKind, 
/**
 * For a capability, the tools and agents that it brings with it.
 */
covers: Array<string>, };

export type GrantableKind = "capability" | "agent" | "tool";

export type GuardAnswer = { decision: Verdict, 
/**
 * Names the deciding link.
 */
reason: string, 
/**
 * The deciding link, counted from 1 at the root. Absent when all agree or a rule of the project decided.
 */
link: number | null, mandateId: string | null, field: string | null, };

/**
 * Read from what is stored, so it is right whichever face did the work.
 */
export type GuideProgress = { hasIdentity: boolean, hasGranted: boolean, hasDelegated: boolean, hasSpent: boolean, wasDenied: boolean, hasAnswered: boolean, hasRealModel: boolean, hasPublished: boolean, };

export type HistoryTurn = { role: string, content: string, };

export type HubSearch = { registryUrl: string, builtIn: boolean, agents: Array<AgentListing>, total: number, 
/**
 * Counted from 1.
 */
page: number, 
/**
 * The registry cannot search, and only its newest thousand records were read.
 */
truncated: boolean, };

export type Identity = { name: string, did: Did, publicKeyB64: string | null, kind: DidKind, human: boolean, 
/**
 * We hold its key. Otherwise it is someone the user trusts.
 */
own: boolean, standsInFor: string | null, createdAt: Timestamp, revoked: boolean, };

export type InspectedHeader = { holder: Party, holderIsGrantee: boolean, expiresAt: Timestamp, expired: boolean, };

export type InspectedLink = { view: MandateView, checks: Array<ChainCheck>, 
/**
 * The body, as indented JSON.
 */
body: string, 
/**
 * The exact text under the signature.
 */
signed: string, signature: string, };

export type Inspection = { at: Timestamp, valid: boolean, trusted: boolean, 
/**
 * Why it is not valid, or not trusted.
 */
reason: string | null, 
/**
 * Set if the text could not be read as a chain, and then there are no links.
 */
unreadable: ChainFault | null, links: Array<InspectedLink>, 
/**
 * Set if the text was an `Aroha-Mandate` header. Its proof covers a request, so it cannot be checked alone.
 */
header: InspectedHeader | null, };

export type IssuedMandate = { id: string, chain: string, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type KeyStorage = { 
/**
 * Where a new key would go.
 */
custody: Custody, 
/**
 * Why it cannot be used now, if it cannot.
 */
problem: string | null, 
/**
 * A passphrase vault exists, so a passphrase opens it and does not create one.
 */
hasVault: boolean, vaultUnlocked: boolean, };

export type LedgerOverview = { 
/**
 * The start of each span of the period, oldest first.
 */
spans: Array<Timestamp>, spentUsd: Usd, heldUsd: Usd, 
/**
 * The biggest spenders first.
 */
byAgent: Array<SpendSeries>, byMandate: Array<SpendSeries>, 
/**
 * Money whose outcome is not known. It counts as used until it is settled.
 */
held: Array<PaymentRow>, recent: Array<PaymentRow>, };

export type LimitChange = { field: string, parent: string, child: string, widens: boolean, };

export type MandateDetail = { 
/**
 * The token.
 */
chain: string, 
/**
 * Root first, this one last.
 */
links: Array<MandateView>, terms: Terms, used: UsageCounts, 
/**
 * Why its limits may not hold: a tool that can get around the guard, or a chain that no longer verifies.
 */
warnings: Array<string>, id: string, parentId: string | null, kind: MandateKind, form: TokenForm, 
/**
 * Absent if it is not stored here.
 */
origin: MandateOrigin | null, grantor: Party, grantee: Party, 
/**
 * The worst of its own and its ancestors'.
 */
state: MandateState, 
/**
 * Its root is a person whom the user trusts.
 */
trusted: boolean, 
/**
 * It is live, and its holder's key is here.
 */
canDelegate: boolean, sentence: string, 
/**
 * Absent if it has no budget.
 */
capUsd: Usd | null, currency: string, 
/**
 * Descendants included.
 */
spentUsd: Usd, heldUsd: Usd, remainingUsd: Usd, 
/**
 * What it can really still spend: the least that it or any ancestor has left.
 */
availableUsd: Usd, 
/**
 * Absent for a spending mandate, which limits money alone.
 */
allowed: Array<string> | null, issuedAt: Timestamp | null, endsAt: Timestamp, 
/**
 * How it differs from its parent.
 */
changes: Array<LimitChange>, };

export type MandateDraft = { 
/**
 * The mandate to delegate from. Without one, this is a root.
 */
parent?: string, 
/**
 * Who signs a root; the user unless set. A child is always signed by its parent's holder.
 */
from?: string, 
/**
 * An identity's name, a project agent's name or a DID.
 */
to: string, terms: Terms, 
/**
 * A child keeps the form of its chain.
 */
jwt?: boolean, };

export type MandateKind = "spending" | "task" | "hybrid";

/**
 * How a link came to be stored.
 */
export type MandateOrigin = "granted" | "delegated" | "default" | "received";

export type MandateProposal = { 
/**
 * The agent that the runs were sent to.
 */
to: string, terms: Terms, sentence: string, };

export type MandateState = "live" | "notYetValid" | "expired" | "revoked";

/**
 * A broken file is listed with its `error` and no contents.
 */
export type MandateTemplate = { name: string, contents: TemplateContents | null, error: string | null, };

export type MandateView = { id: string, parentId: string | null, kind: MandateKind, form: TokenForm, 
/**
 * Absent if it is not stored here.
 */
origin: MandateOrigin | null, grantor: Party, grantee: Party, 
/**
 * The worst of its own and its ancestors'.
 */
state: MandateState, 
/**
 * Its root is a person whom the user trusts.
 */
trusted: boolean, 
/**
 * It is live, and its holder's key is here.
 */
canDelegate: boolean, sentence: string, 
/**
 * Absent if it has no budget.
 */
capUsd: Usd | null, currency: string, 
/**
 * Descendants included.
 */
spentUsd: Usd, heldUsd: Usd, remainingUsd: Usd, 
/**
 * What it can really still spend: the least that it or any ancestor has left.
 */
availableUsd: Usd, 
/**
 * Absent for a spending mandate, which limits money alone.
 */
allowed: Array<string> | null, issuedAt: Timestamp | null, endsAt: Timestamp, 
/**
 * How it differs from its parent.
 */
changes: Array<LimitChange>, };

export type Manifest = { 
/**
 * Always "1.0".
 */
arohaProtocolVersion: string, 
/**
 * Left out, the agent gets a local identity with its file's name.
 */
did?: Did, name: string, description?: string, 
/**
 * The base URL at which the agent is served.
 */
endpoint?: string, provider?: string, model?: string, systemPrompt?: string, memory?: Memory, auth?: ManifestAuth, capabilities: Array<Capability>, };

export type ManifestAuth = { type: AuthKind, };

export type Memory = { type: MemoryKind, };

export type MemoryKind = "none" | "session";

export type ModelMessage = { "role": "user", text: string, } | { "role": "assistant", text: string, toolCalls: Array<ToolCall>, } | { "role": "tool" } & ToolResult;

export type ModelProvider = "anthropic" | "openai" | "gemini" | "ollama";

export type ModelRequest = { system: string | null, messages: Array<ModelMessage>, tools: Array<ToolSpec>, temperature: number | null, maxTokens: number | null, 
/**
 * `None` leaves it to the provider. Gemini and Ollama have no such setting.
 */
parallelToolCalls: boolean | null, };

export type NewIdentity = { name: string, human: boolean, 
/**
 * A named DID such as `did:aroha:studio:planner`. Without one the DID is self-certifying.
 */
did?: string, };

export type Notice = { "type": "changed", topic: Topic, } | { "type": "run", run: RunSummary, } | { "type": "trace", runId: string, event: TraceEvent, } | { "type": "text", runId: string, span: number, delta: string, };

export type OutputHandling = "internal-only" | "user-only" | "shareable";

/**
 * A DID with the name that people read.
 */
export type Party = { did: Did, 
/**
 * The shortened DID, for anyone without a name here.
 */
name: string, 
/**
 * One of the user's own identities, or one that they trust.
 */
known: boolean, human: boolean, };

export type PaymentRow = { agentName: string, id: string, mandateId: string, agent: Did, action: string, runId: string | null, amountUsd: Usd, state: PaymentState, at: Timestamp, };

export type PaymentState = "held" | "spent" | "released";

export type PriceUnit = "dollars" | "cents";

export type ProjectOverview = { agents: Array<AgentSummary>, servers: Array<string>, skills: Array<string>, toolRules: { [key in string]: ToolRule }, 
/**
 * What is wrong in `mcp.json` and `tools.json`, by file.
 */
fileProblems: { [key in string]: Array<FileProblem> }, };

/**
 * Signatures and the like, which a provider attaches to a call and demands back on later turns.
 */
export type ProviderData = { provider: ModelProvider, data: JsonValue, };

export type ProviderSettings = { provider: ModelProvider, baseUrl: string | null, defaultBaseUrl: string, hasKey: boolean, needsKey: boolean, 
/**
 * The environment variables that are set, and override what is saved.
 */
overriddenBy: Array<string>, };

/**
 * Publishing is public and permanent, so this is shown first.
 */
export type PublishPreview = { did: Did, 
/**
 * Absent for the built-in hub.
 */
registryUrl: string | null, 
/**
 * The exact bytes.
 */
text: string, cid: string, };

export type PublishRequest = { agent: string, endpoint: string, includePrompt: boolean, };

export type PublishedAgent = { did: Did, didHash: string, manifestCID: string, };

export type Reach = { 
/**
 * A tool, `agent:NAME`, a capability, or `SERVER/*` for any tool that no file names.
 */
action: string, 
/**
 * The agent that would call it.
 */
by: string, 
/**
 * Even at its cheapest, a person is asked first.
 */
asksFirst: boolean, effect: Effect, costsMoney: boolean, until: Timestamp, };

/**
 * Hides the record. It does not protect the agent's endpoint.
 */
export type RecordVisibility = "public" | "unlisted" | "private";

export type RegistryAddress = { 
/**
 * Absent for the built-in hub.
 */
url: string | null, 
/**
 * The registry's own `/ipfs` unless set.
 */
gateway: string | null, };

/**
 * Unsigned, and so only the registry's word. Times are Unix milliseconds.
 */
export type RegistryRecord = { did: Did, didHash: string, manifestCID: string, publicKeyB64: string, endpointUrl: string | null, capabilityIds: Array<string>, visibility: RecordVisibility, active: boolean | null, 
/**
 * 0 to 10,000.
 */
reputationScore: number | null, publishedBy: string | null, registeredAt: number | null, lastUpdatedAt: number | null, keyVersion: number | null, keyRotatedAt: number | null, };

export type RegistrySettings = { hasKey: boolean, overriddenBy: Array<string>, 
/**
 * Absent for the built-in hub.
 */
url: string | null, 
/**
 * The registry's own `/ipfs` unless set.
 */
gateway: string | null, };

export type ResolvedAgent = { record: RegistryRecord, 
/**
 * Checked against the record's CID, DID and key.
 */
manifest: JsonValue, };

export type Risk = { kind: RiskKind, text: string, };

/**
 * The gravest first.
 */
export type RiskKind = "aroundTheGuard" | "notEnforced" | "notCapped" | "unlimited";

export type RunDetail = { 
/**
 * Passed on as they were stored.
 */
events: Array<TraceEvent>, id: string, 
/**
 * A project agent's name, a URL or a DID.
 */
agent: string, 
/**
 * Absent for an unsigned request to a served agent.
 */
caller: Party | null, 
/**
 * It came in through a served agent.
 */
inbound: boolean, sessionId: string, mandateId: string, status: RunStatus, message: string, 
/**
 * As much as had arrived, if it did not finish.
 */
reply: string, error: StudioError | null, startedAt: Timestamp, endedAt: Timestamp | null, 
/**
 * Absent if any model or agent did not say.
 */
usage: TokenUsage | null, 
/**
 * Absent if any price is not known.
 */
costUsd: Usd | null, spentUsd: Usd, 
/**
 * How many actions the guard denied.
 */
denied: number, forkedFrom: ForkPoint | null, overrides: RunOverrides | null, };

export type RunMandate = { id: string, grantor: Party, grantee: Party, capUsd: Usd | null, allowed: Array<string> | null, };

/**
 * Changes a project agent for one run, to compare models or prompts. Its sub-agents stay as they are.
 */
export type RunOverrides = { provider?: string, model?: string, systemPrompt?: string, };

export type RunRequest = { 
/**
 * A project agent's name, a file, a URL or a DID.
 */
agent: string, message: string, 
/**
 * Who calls; the user unless set.
 */
caller?: string, 
/**
 * A stored mandate's id, or a token. Without one the run gets the default mandate.
 */
mandate?: string, 
/**
 * Starts or continues that conversation.
 */
sessionId?: string, context?: { [key in string]: JsonValue }, 
/**
 * For a remote agent; by default, what its well-known document asks for.
 */
auth?: AuthKind, bearer?: string, 
/**
 * For a remote agent: send a signed `ArohaRequest` for this capability to `/aroha/v1`, in place of a run. That is
 * the default for a server that takes nothing else, and for a URL that ends in `/aroha/v1`.
 */
capability?: string, approvals?: ApprovalMode, overrides?: RunOverrides, };

export type RunStatus = "running" | "done" | "failed" | "stopped" | "interrupted";

export type RunSummary = { id: string, 
/**
 * A project agent's name, a URL or a DID.
 */
agent: string, 
/**
 * Absent for an unsigned request to a served agent.
 */
caller: Party | null, 
/**
 * It came in through a served agent.
 */
inbound: boolean, sessionId: string, mandateId: string, status: RunStatus, message: string, 
/**
 * As much as had arrived, if it did not finish.
 */
reply: string, error: StudioError | null, startedAt: Timestamp, endedAt: Timestamp | null, 
/**
 * Absent if any model or agent did not say.
 */
usage: TokenUsage | null, 
/**
 * Absent if any price is not known.
 */
costUsd: Usd | null, spentUsd: Usd, 
/**
 * How many actions the guard denied.
 */
denied: number, forkedFrom: ForkPoint | null, overrides: RunOverrides | null, };

/**
 * A request as it goes on the wire, with its bearer token masked.
 */
export type SentRequest = { method: string, url: string, headers: Array<[string, string]>, body: string, };

export type ServeRequest = { 
/**
 * A project agent's name, or a file.
 */
agent: string, 
/**
 * 0 picks a free one. Unless set, the port that it had last time, if that is free.
 */
port?: number, 
/**
 * As its manifest says, or else `aroha-sig`.
 */
auth?: AuthKind, bearer?: string, 
/**
 * What callers who bring no chain share. Unless set, the default mandate, which renews itself.
 */
mandate?: string, };

export type Serving = { agent: string, url: string, did: Did, auth: AuthKind, 
/**
 * Absent for the default mandate.
 */
mandateId: string | null, };

export type SpendPeriod = "day" | "week" | "month" | "year";

export type SpendSeries = { 
/**
 * An agent's DID or a mandate's id.
 */
id: string, 
/**
 * The agent, or the mandate's holder.
 */
name: string, totalUsd: Usd, 
/**
 * One for each span.
 */
amountsUsd: Array<Usd>, };

export type Starter = "echo" | "travel";

export type StepEdit = { "type": "message", text: string, } | { "type": "again" } | { "type": "reply", text: string, } | { "type": "arguments", json: string, } | { "type": "result", text: string, };

export type StudioError = { code: ErrorCode, message: string, };

export type TemplateContents = { 
/**
 * Who it is usually granted to.
 */
to?: string, terms: Terms, };

/**
 * Named as on the wire. Whatever is left out is inherited from the parent, or unlimited in a root.
 */
export type Terms = { 
/**
 * How long it lasts, such as `1h` or `30m`. A root lasts an hour unless it says otherwise.
 */
ttl?: string, spendLimitUsd?: Typed, sessionLimitUsd?: Typed, requireHumanApprovalAboveUsd?: Typed, currency?: string, allowedMerchants?: Array<string>, merchantCategory?: string, validFrom?: string, validUntil?: string, actingFor?: ActingFor, 
/**
 * Tools (`SERVER/TOOL`) and capabilities, by exact id. Setting it makes a task or hybrid mandate.
 */
allowed?: Array<string>, blocked?: Array<string>, humanGates?: Array<string>, actionLimits?: { [key in string]: Typed }, llmTokens?: Typed, webRequests?: Typed, executionTimeMs?: Typed, cpuSeconds?: Typed, dataAccess?: { [key in string]: Access }, outputHandling?: OutputHandling, reversibleOnly?: boolean, requireSandbox?: boolean, checkpointIntervalMs?: Typed, maxDelegationDepth?: Typed, onBehalfOf?: string, roomId?: string, payee?: Array<string>, expiry?: string, 
/**
 * The most that one payment may be.
 */
maxAmount?: Typed, 
/**
 * Arguments that every action which changes something must carry, with exactly these values.
 */
parameters?: { [key in string]: JsonValue }, };

/**
 * Reads any RFC 3339 time and writes `YYYY-MM-DDTHH:MM:SS.mmmZ`.
 */
export type Timestamp = string;

export type TokenForm = "v2" | "jwt" | "v1" | "v1SnakeCase";

export type TokenUsage = { inputTokens: number, outputTokens: number, };

export type ToolCall = { 
/**
 * Unique within one reply.
 */
id: string, 
/**
 * The id of a [`ToolSpec`], or whatever name the model made up.
 */
tool: string, 
/**
 * An object, unless the model wrote something else: read it with [`ToolCall::object`].
 */
arguments: JsonValue, providerData?: ProviderData, };

export type ToolPrice = FreePrice | { usd: Usd, } | { 
/**
 * The argument that holds the amount; `order.total` reaches into an object.
 */
argument: string, unit: PriceUnit, currency: string, };

export type ToolResult = { callId: string, content: string, isError: boolean, };

/**
 * A tool that is neither read-only nor priced is unmarked, and always asks.
 */
export type ToolRule = { 
/**
 * It changes nothing. It is free unless it has a price.
 */
readOnly?: boolean, price?: ToolPrice, 
/**
 * A person approves every call.
 */
approval?: boolean, 
/**
 * What it does can be undone.
 */
reversible?: boolean, 
/**
 * Whether it sends anything beyond this machine. Assumed, except for the built-in servers.
 */
web?: boolean, 
/**
 * It can neither run commands nor write to the project or data folder, so it cannot get around the guard.
 */
contained?: boolean, 
/**
 * Who is paid.
 */
payee?: Did, merchantCategory?: string, 
/**
 * The resources that it touches. By default, one named after its server.
 */
data?: { [key in string]: Access }, };

export type ToolSpec = { id: string, description: string, inputSchema: JsonValue, };

export type Topic = "project" | "identities" | "mandates" | "approvals" | "runs" | "serving" | "hub" | "settings";

export type TraceEvent = { 
/**
 * Rises by one with each event of the run.
 */
seq: number, at: Timestamp, 
/**
 * The `seq` of the event that opened this span.
 */
span: number, 
/**
 * The span that this one is inside.
 */
parent: number | null, } & ({ "type": "agent", agent: string, 
/**
 * Of its file.
 */
revision: string, mandate: RunMandate, envelope: Envelope, } | { "type": "model_call", provider: string, model: string | null, request: ModelRequest, } | { "type": "tool_call", 
/**
 * Unique within one reply of the model.
 */
callId: string, tool: string, 
/**
 * As JSON text, exactly as the tool gets them.
 */
arguments: string, 
/**
 * A remote agent says that it made this call; the guard never saw it.
 */
reported: boolean, } | { "type": "delegation", to: string, 
/**
 * What was sent along, if anything was.
 */
mandate: RunMandate | null, 
/**
 * Its every action comes back to this guard.
 */
enforced: boolean, request: SentRequest, curl: string, envelope: Envelope, } | { "type": "guard", 
/**
 * Empty for a model call.
 */
action: string, amountUsd: Usd | null, decision: Verdict, 
/**
 * Names the deciding link.
 */
reason: string, 
/**
 * The deciding link, counted from 1 at the root. Absent when all agree or a rule of the project decided.
 */
link: number | null, mandateId: string | null, field: string | null, } | { "type": "approval", request: ApprovalRequest, } | { "type": "warning", message: string, } | { "type": "finished" } & TraceFinish);

export type TraceFinish = { 
/**
 * Text, a result, or as much as had arrived before `error`.
 */
output: string, error: string | null, 
/**
 * The guard or a person stopped it before it ran.
 */
refused: boolean, 
/**
 * It failed in a way that leaves open whether it took effect.
 */
uncertain: boolean, 
/**
 * It was not done: the result comes from the run that this one was forked from, an edit, or the cache.
 */
reused: boolean, toolCalls: Array<ToolCall>, usage: TokenUsage | null, 
/**
 * The list price of a model call; absent when it is not known.
 */
costUsd: Usd | null, spentUsd: Usd | null, 
/**
 * Money that stays held, because the outcome is not known.
 */
heldUsd: Usd | null, 
/**
 * Of an approval.
 */
answer: ApprovalAnswer | null, };

export type TrustItem = { 
/**
 * `server NAME`, `tool SERVER/TOOL` or `agent NAME`.
 */
subject: string, 
/**
 * What is being trusted, as JSON.
 */
definition: string, 
/**
 * Names exactly this definition, so that one which changes while it is being read is not accepted.
 */
digest: string, trusted: boolean, };

/**
 * A number, or one as a person types it (`"$1,200.50"`).
 */
export type Typed = number | string;

export type UsageCounts = { llmTokens: number, webRequests: number, executionTimeMs: number, 
/**
 * Only for actions that the link limits.
 */
actions: { [key in string]: number }, };

/**
 * Never negative. In JSON it is a number of dollars.
 */
export type Usd = number;

export type Verdict = "allow" | "ask" | "deny";

export type WaitingApproval = { asker: Party, 
/**
 * With its chain and what is already held.
 */
mandate: MandateDetail | null, id: string, runId: string | null, agent: Did, 
/**
 * Absent when a remote agent asks on its own account.
 */
mandateId: string | null, action: string, 
/**
 * As JSON text, so that no reader rounds a number or reorders a key before the person sees it.
 */
arguments: string, amountUsd: Usd | null, 
/**
 * The tool is not marked, so nothing caps what it costs.
 */
uncapped: boolean, reason: string, askedAt: Timestamp, expiresAt: Timestamp, };

export type WhatIfQuestion = { action?: string, 
/**
 * As typed.
 */
amount?: string, 
/**
 * A name or a DID.
 */
payee?: string, merchantCategory?: string, };

export type Workspace = { projectName: string, projectPath: string, isExample: boolean, 
/**
 * Other projects, the latest first.
 */
recent: Array<string>, 
/**
 * Keys, mandates and runs are forgotten on quitting.
 */
temporary: boolean, };

export type WorstCase = { 
/**
 * The live, trusted mandates that were counted.
 */
mandates: Array<MandateView>, 
/**
 * A budget that two of them share counts once.
 */
canSpendUsd: Usd, until: Timestamp | null, reach: Array<Reach>, risks: Array<Risk>, };

export type WorstCaseSubject = { "agent": string } | { "mandate": string };

export type Commands = {
  workspace: { args: Record<symbol, never>; result: Workspace };
  progress: { args: Record<symbol, never>; result: GuideProgress };
  open_project: { args: { path: string, }; result: null };
  open_example: { args: Record<symbol, never>; result: null };
  create_project: { args: { path: string, starter: Starter, }; result: null };
  choose_folder: { args: Record<symbol, never>; result: string | null };
  choose_file: { args: Record<symbol, never>; result: string | null };
  choose_new_file: { args: { name: string, }; result: string | null };
  key_storage: { args: Record<symbol, never>; result: KeyStorage };
  unlock_vault: { args: { passphrase: string, }; result: null };
  use_temporary_keys: { args: Record<symbol, never>; result: null };
  leave_temporary_keys: { args: Record<symbol, never>; result: null };
  providers: { args: Record<symbol, never>; result: Array<ProviderSettings> };
  save_provider: { args: { provider: ModelProvider, baseUrl?: string | null, apiKey?: string | null, }; result: null };
  provider_models: { args: { provider: ModelProvider, }; result: Array<string> };
  identities: { args: Record<symbol, never>; result: Array<Identity> };
  create_identity: { args: { identity: NewIdentity, }; result: Identity };
  project: { args: Record<symbol, never>; result: ProjectOverview };
  agent_source: { args: { name: string, }; result: AgentSource };
  check_agent: { args: { text: string, }; result: AgentCheck };
  save_agent: { args: { name: string, text: string, revision?: string | null, }; result: AgentSource };
  delete_agent: { args: { name: string, }; result: null };
  make_agent_identity: { args: { name: string, }; result: AgentIdentity | null };
  mark_tool: { args: { id: string, rule?: ToolRule | null, }; result: null };
  trust_items: { args: Record<symbol, never>; result: Array<TrustItem> };
  trust_project: { args: { digests: Array<string>, }; result: Array<TrustItem> };
  mandates: { args: Record<symbol, never>; result: Array<MandateView> };
  mandate: { args: { id: string, }; result: MandateDetail };
  grantable_actions: { args: { agent: string, }; result: Array<Grantable> };
  preview_mandate: { args: { draft: MandateDraft, }; result: DraftPreview };
  issue_mandate: { args: { draft: MandateDraft, }; result: IssuedMandate };
  revoke_mandate: { args: { id: string, }; result: string };
  mandate_templates: { args: Record<symbol, never>; result: Array<MandateTemplate> };
  save_template: { args: { name: string, contents: TemplateContents, }; result: null };
  save_mandate_template: { args: { name: string, id: string, }; result: null };
  inspect: { args: { text: string, at?: Timestamp | null, }; result: Inspection };
  what_if: { args: { chain: string, question: WhatIfQuestion, }; result: GuardAnswer };
  worst_case: { args: { subject: WorstCaseSubject, }; result: WorstCase };
  ledger: { args: { period: SpendPeriod, }; result: LedgerOverview };
  settle_hold: { args: { paymentId: string, spent: string, }; result: null };
  audit_log: { args: { before?: number | null, limit: number, }; result: Array<AuditRow> };
  export_audit: { args: { format: AuditFormat, path: string, }; result: AuditSummary };
  start_run: { args: { request: RunRequest, }; result: RunSummary };
  fork_run: { args: { request: ForkRequest, }; result: RunSummary };
  stop_run: { args: { id: string, }; result: null };
  runs: { args: { before?: string | null, limit: number, }; result: Array<RunSummary> };
  search_runs: { args: { text: string, limit: number, }; result: Array<RunSummary> };
  least_privilege: { args: { runIds: Array<string>, }; result: MandateProposal };
  session_runs: { args: { agent: string, caller?: Did | null, sessionId: string, }; result: Array<RunSummary> };
  run: { args: { id: string, }; result: RunDetail };
  save_bearer: { args: { url: string, token: string, }; result: null };
  approvals: { args: Record<symbol, never>; result: Array<WaitingApproval> };
  answer_approval: { args: { id: string, answer: ApprovalAnswer, }; result: null };
  serving: { args: Record<symbol, never>; result: Array<Serving> };
  serve: { args: { request: ServeRequest, }; result: Serving };
  stop_serving: { args: { agent: string, }; result: null };
  search_hub: { args: { text: string, page: number, }; result: HubSearch };
  resolve_agent: { args: { did: string, }; result: ResolvedAgent };
  preview_publication: { args: { request: PublishRequest, }; result: PublishPreview };
  publish: { args: { request: PublishRequest, cid: string, }; result: PublishedAgent };
  withdraw: { args: { did: string, }; result: null };
  registry_settings: { args: Record<symbol, never>; result: RegistrySettings };
  save_registry: { args: { address: RegistryAddress, apiKey?: string | null, }; result: null };
};
