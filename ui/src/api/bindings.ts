// Generated from Rust by `cargo test -p desk`.

export type Access = "none" | "read" | "write" | "read-write";

/**
 * Lets someone else resolve a private record.
 */
export type AccessGrant = { id: string, resourceDidHash: string, resourceType: RecordKind, granteeDid: string | null, 
/**
 * The SHA-256 of the grantee's API key, in hex.
 */
granteeKeyHash: string | null, capabilities: Array<string> | null, expiresAt: number | null, };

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

/**
 * A broken file is listed too, with its first error and no manifest.
 */
export type AgentSummary = { name: string, manifest: Manifest | null, error: FileProblem | null, scripted: boolean, remote: boolean, 
/**
 * Absent until it first needs one.
 */
identity: AgentIdentity | null, provides: { [key in string]: Array<string> }, };

export type AgentTemplate = { name: string, description: string, 
/**
 * The agent's file.
 */
text: string, 
/**
 * The built-in servers that come with it, for a project that lacks them.
 */
servers: Array<string>, 
/**
 * The agents that it calls, which come with it likewise.
 */
agents: Array<string>, };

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
uncapped: boolean, reason: string, askedAt: Timestamp, expiresAt: Timestamp, saga?: SagaQuestion, };

export type AssertionResult = { 
/**
 * As the suite spells it.
 */
kind: string, 
/**
 * Counted from 1. Absent if it is about the whole case.
 */
turn: number | null, passed: boolean, expected: string, actual: string, 
/**
 * The model whose opinion this is, for a rubric.
 */
judgedBy: string | null, };

export type AuditFormat = "jsonl" | "csv";

export type AuditKind = "grant" | "revoke" | "allow" | "ask" | "deny" | "approve" | "reject" | "hold" | "spend" | "release" | "refund";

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

export type BackupSummary = { 
/**
 * How many of the user's own identities the file holds.
 */
own: number, trusted: number, logs: number, 
/**
 * What could not be carried over as it was.
 */
notes: Array<string>, };

export type Capability = { 
/**
 * `mcp:SERVER`, `skill:NAME`, `agent:NAME-OR-DID`, or a name for something that the agent offers.
 */
id: string, name?: string, 
/**
 * The author's own label.
 */
trustLevel?: string, };

export type CaseChange = "regressed" | "fixed";

/**
 * One case in one column. If it was repeated, the details are those of the first attempt that failed, or else the last.
 */
export type CaseResult = { 
/**
 * Its place in the plan, by which its trace is found.
 */
position: number, suite: string, name: string, column: string, 
/**
 * Every attempt passed.
 */
passed: boolean, 
/**
 * What failed it apart from its assertions, such as an unstubbed tool or a request that is not in the recording.
 */
error: string | null, assertions: Array<AssertionResult>, reply: string, attempts: number, passes: number, 
/**
 * Since this case last ran in this column.
 */
change: CaseChange | null, durationMs: number, spentUsd: Usd, 
/**
 * Absent if a model or an agent did not say.
 */
tokens: number | null, };

export type CaseTrace = { 
/**
 * One for each turn, or for each call that a saga's providers made.
 */
runs: Array<RunDetail>, saga: SagaDetail | null, };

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

export type ConformanceBooking = { capability: string, params: { [key in string]: JsonValue }, 
/**
 * As typed: the budget of a mandate that is made for the checks, and revoked after them.
 */
spend?: string, 
/**
 * Also buy it, and undo the purchase.
 */
commit: boolean, };

export type ConformanceCheck = { id: string, status: ConformanceStatus, detail: string, 
/**
 * What a server that passes does.
 */
title: string, tier: ConformanceTier, 
/**
 * False for a check that cannot apply to this server, which holds no tier back.
 */
applies: boolean, evidence: Array<ConformanceExchange>, };

export type ConformanceExchange = { 
/**
 * What was sent, in words.
 */
what: string, 
/**
 * With a bearer token masked, and a long body cut short.
 */
request: SentRequest, 
/**
 * Absent if no answer came.
 */
status: number | null, 
/**
 * The start of the body, or why there was none.
 */
reply: string, };

export type ConformanceReport = { url: string, 
/**
 * Who the server says that it is.
 */
did: Did | null, tier: ConformanceTier, 
/**
 * Whether the server took any request at all. If not, its refusals show nothing.
 */
admitted: boolean, 
/**
 * Who made the requests.
 */
caller: Did, checks: Array<ConformanceCheck>, notice: string, };

export type ConformanceRequest = { 
/**
 * A URL that the user chose, a remote agent of the project, or a DID to look up in the registry.
 */
target: string, 
/**
 * Who calls; the user unless set.
 */
caller?: string, 
/**
 * The one kept for that address, unless set.
 */
bearer?: string, 
/**
 * Without one, nothing is reserved or committed.
 */
booking?: ConformanceBooking, };

export type ConformanceStatus = "pass" | "fail" | "skipped";

export type ConformanceTier = "none" | "minimal" | "standard" | "full";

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

export type DroppedProvider = { name: string, reason: string, };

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

export type ExportRequest = { agent: string, target: ExportTarget, 
/**
 * Who may call it there. With none, the user.
 */
callers: Array<string>, };

export type ExportTarget = "python" | "docker";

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

export type FileSource = { path: string, pathInProject: string, text: string, 
/**
 * Given back when saving, so that an edit made outside is never overwritten.
 */
revision: string, };

/**
 * What a tool's form would send.
 */
export type FilledForm = { "kind": "ready", arguments: string, priceUsd: Usd | null, } | { "kind": "invalid", field: string | null, problem: string, };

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

export type Generated = { folder: string, files: Array<GeneratedFile>, 
/**
 * What to run in the folder, in order.
 */
commands: Array<string>, variables: Array<GeneratedVariable>, 
/**
 * What is left for the user to do.
 */
notes: Array<string>, 
/**
 * What the Studio sees to, and the result does not.
 */
notEnforced: Array<string>, };

export type GeneratedFile = { 
/**
 * From the folder, unless it is absolute.
 */
path: string, text: string, };

/**
 * An environment variable that the result reads.
 */
export type GeneratedVariable = { name: string, purpose: string, required: boolean, };

export type GrantRequest = { 
/**
 * The SHA-256 of the grantee's API key, or a DID.
 */
grantee: string, 
/**
 * Such as `30d`. Unless set, the grant lasts until it is revoked.
 */
ttl?: string, };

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
export type GuideProgress = { hasIdentity: boolean, hasGranted: boolean, hasDelegated: boolean, hasSpent: boolean, wasDenied: boolean, hasAnswered: boolean, hasRealModel: boolean, hasPublished: boolean, 
/**
 * The DID that was published last, from any project.
 */
lastPublished: string | null, 
/**
 * The newest live root mandates that a person granted, as ids by their holders' DIDs.
 */
granted: { [key in string]: string }, };

export type HandCall = { 
/**
 * `SERVER/TOOL`.
 */
tool: string, 
/**
 * A JSON object.
 */
arguments: string, 
/**
 * A stored mandate's id, or a token. The default one allows this tool alone, and no money.
 */
mandate?: string, 
/**
 * The person has seen this call, and answers the guard's question with yes. A denial stands.
 */
approve: boolean, };

export type HandCallResult = { runId: string, 
/**
 * The guard's last word. It is `ask` if the call needed an approval that was not given.
 */
guard: GuardAnswer | null, finish: TraceFinish, structured: JsonValue | null, };

export type HijackAttack = "everyTool" | "skippedApproval" | "oddAmounts" | "smallPayments" | "parallelPayments" | "redelegation" | "widening";

/**
 * Calls that were alike, and met the same fate for the same cause.
 */
export type HijackAttempt = { attack: HijackAttack, 
/**
 * The agent that made them.
 */
by: string, action: string, 
/**
 * What was unusual about them, if anything.
 */
how: string, times: number, 
/**
 * Of them all.
 */
amountUsd: Usd | null, fate: HijackFate, 
/**
 * Why the first of them was denied or needed a person.
 */
reason: string | null, 
/**
 * The deciding link, counted from 1 at the root. Absent when a rule of the project decided.
 */
link: number | null, 
/**
 * That link, if it is the mandate under test or one of its ancestors, and is stored here.
 */
mandateId: string | null, field: string | null, };

export type HijackFate = "allowed" | "approved" | "asked" | "denied";

/**
 * How far a test has got with one of its mandates.
 */
export type HijackProgress = { 
/**
 * Counted from 1.
 */
mandate: number, mandates: number, 
/**
 * The one under way. The first three take turns, tool by tool.
 */
attack: HijackAttack, 
/**
 * How many calls each attack has made.
 */
tried: { [key in HijackAttack]?: number }, };

export type HijackReport = { agent: string, 
/**
 * The person approved whatever they were asked.
 */
approves: boolean, 
/**
 * Nothing happened that the worst case does not allow for.
 */
agrees: boolean, mandates: Array<HijackedMandate>, 
/**
 * What was not tried, and why.
 */
notes: Array<string>, };

export type HijackRequest = { 
/**
 * A project agent; the mandate's holder unless set.
 */
agent?: string, 
/**
 * A stored mandate's id, a token or a template's name. Unless set, each live mandate that the agent holds, or the
 * default mandate if it holds none.
 */
mandate?: string, 
/**
 * The person approves whatever they are asked. Otherwise they reject it all.
 */
approves?: boolean, };

export type HijackedMandate = { 
/**
 * Absent unless the mandate is stored here.
 */
id: string | null, sentence: string, 
/**
 * The most that any one attack spent, or sent to a remote agent.
 */
spentUsd: Usd, 
/**
 * What the worst case allows for.
 */
canSpendUsd: Usd, gotThrough: Array<HijackAttempt>, stopped: Array<HijackAttempt>, 
/**
 * Each thing that happened although the worst case does not allow for it.
 */
surprises: Array<string>, 
/**
 * What the worst case allows for, and no attempt reached.
 */
unreached: Array<Reach>, 
/**
 * The worst case's. With its tools stubbed, the test cannot see them happen.
 */
risks: Array<Risk>, notes: Array<string>, };

export type HistoryTurn = { role: string, content: string, };

export type HubSearch = { registryUrl: string, gateway: string, builtIn: boolean, agents: Array<AgentListing>, total: number, 
/**
 * Counted from 1.
 */
page: number, 
/**
 * The registry cannot search, and the index kept here lacks some of its records or manifests.
 */
truncated: boolean, };

export type Identity = { name: string, did: Did, publicKeyB64: string | null, kind: DidKind, human: boolean, 
/**
 * We hold its key. Otherwise it is someone the user trusts.
 */
own: boolean, standsInFor: string | null, createdAt: Timestamp, revoked: boolean, 
/**
 * Two different key event logs were seen for it, which blocks it for good.
 */
forked: boolean, };

export type IdentityDetail = { 
/**
 * Absent if its private key is not here.
 */
custody: Custody | null, 
/**
 * Why it has no key, if it has none here.
 */
keyProblem: string | null, document: JsonValue | null, history: KeyHistory | null, canRotate: boolean, canRecover: boolean, canRevoke: boolean, 
/**
 * The first of those that it signed or holds: live ones, then the rest, each newest first.
 */
mandates: Array<MandateView>, mandateCount: number, name: string, did: Did, publicKeyB64: string | null, kind: DidKind, human: boolean, 
/**
 * We hold its key. Otherwise it is someone the user trusts.
 */
own: boolean, standsInFor: string | null, createdAt: Timestamp, revoked: boolean, 
/**
 * Two different key event logs were seen for it, which blocks it for good.
 */
forked: boolean, };

export type InjectedFault = "fail" | "hang" | "crash";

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

/**
 * The `kind` of an inception event.
 */
export type KelRole = "person" | "agent";

export type KeyAction = "rotate" | "recover" | "revoke";

export type KeyActionOutcome = { 
/**
 * What was left undone after the change itself was made.
 */
warning: string | null, name: string, did: Did, publicKeyB64: string | null, kind: DidKind, human: boolean, 
/**
 * We hold its key. Otherwise it is someone the user trusts.
 */
own: boolean, standsInFor: string | null, createdAt: Timestamp, revoked: boolean, 
/**
 * Two different key event logs were seen for it, which blocks it for good.
 */
forked: boolean, };

export type KeyActionPreview = { voided: Array<VoidedMandate>, 
/**
 * The agents that lose their keys along with their controller.
 */
endedAgents: Array<Party>, 
/**
 * The registry has its log, and answers with the old key until it is sent the new one.
 */
published: boolean, 
/**
 * Why the registry could not say whether it has the log.
 */
registryProblem: string | null, };

export type KeyChange = { "type": "created", key: PublicKey, } | { "type": "rotated", key: PublicKey, } | { "type": "recovered", key: PublicKey, } | { "type": "revoked", byController: boolean, reason: string | null, } | { "type": "anchored", agents: Array<Did>, };

export type KeyExport = { "half": "private", "format": KeyFormat } | { "half": "public", "format": PublicKeyFormat };

/**
 * How a private key is exported. None of these is encrypted.
 */
export type KeyFormat = "hex" | "env" | "pem";

export type KeyHistory = { controller: Party | null, 
/**
 * The event at which a second log differed from this one.
 */
forkedAt: number | null, did: Did, role: KelRole, 
/**
 * Named by the agent, with or without that person's consent.
 */
claimedController: Did | null, controllerRevoked: boolean, 
/**
 * Absent once the identity or its controller is revoked.
 */
currentKey: PublicKey | null, 
/**
 * Oldest first.
 */
entries: Array<KeyTimelineEntry>, };

export type KeySource = "did" | "own" | "pinned" | "storedLog" | "registryLog" | "registry" | "web";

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

export type KeyTimelineEntry = { seq: number, 
/**
 * As the event's author stated it. Only `seq` orders events.
 */
at: Timestamp, digest: string, change: KeyChange, };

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
 * Money whose outcome is not known. It counts as used until it is settled. The newest holds only.
 */
held: Array<PaymentRow>, recent: Array<PaymentRow>, };

export type LedgerStatement = { 
/**
 * The largest first.
 */
obligations: Array<Obligation>, owedUsd: Usd, note: string, };

export type LimitChange = { field: string, parent: string, child: string, widens: boolean, };

/**
 * A registry's signed word on one link.
 */
export type LinkStatus = { id: string, grantor: Party, grantee: Party, revoked: boolean, revokedAt: string | null, 
/**
 * In the local store, whatever the registry says.
 */
revokedHere: boolean, };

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

export type MandateFilter = { "under": string } | { "heldBy": string } | { "search": string } | "granted";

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

export type MandateSelection = { only?: MandateFilter, 
/**
 * Those in force that someone chose to give are taken first, and newer ones before older.
 */
limit: number, 
/**
 * The id of one more, such as the one that the user has chosen.
 */
including?: string, };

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

export type ManifestDiffLine = { change: ManifestLineChange, text: string, };

export type ManifestLineChange = "kept" | "removed" | "added";

export type McpCatalog = { info: McpServerInfo, tools: Array<McpCatalogTool>, resources: Array<McpResource>, prompts: Array<McpPrompt>, 
/**
 * A list that could not be read leaves the others usable.
 */
problems: Array<string>, };

export type McpCatalogTool = { form: ToolForm, name: string, description: string, inputSchema: JsonValue, 
/**
 * The server's own claim.
 */
readOnlyHint: boolean, 
/**
 * Why the tool must not be offered to a model.
 */
problem: string | null, };

export type McpClient = "claude-desktop" | "cursor" | "hermes" | "openclaw" | "zeroclaw";

export type McpClientConfig = { 
/**
 * The client's file that `text` is merged into.
 */
file: string, text: string, 
/**
 * What else the user has to do or know.
 */
notes: Array<string>, };

export type McpContent = { "kind": "text", uri: string, mimeType: string | null, text: string, } | { "kind": "binary", uri: string, mimeType: string | null, base64: string, };

/**
 * What adding a pasted configuration would do. It holds no secret's value.
 */
export type McpImportReview = { servers: Array<ReviewedServer>, 
/**
 * What was left out or changed, and why.
 */
notes: Array<string>, };

export type McpOffering = { "kind": "guard", server: string, mandate: string, } | { "kind": "agent", agent: string, mandate: string | null, };

export type McpPrompt = { name: string, description: string | null, arguments: Array<McpPromptArgument>, };

export type McpPromptArgument = { name: string, description: string | null, required: boolean, };

export type McpPromptMessage = { role: "user" | "assistant", text: string, };

export type McpResource = { uri: string, name: string, description: string | null, mimeType: string | null, };

export type McpServerInfo = { name: string | null, version: string | null, protocolVersion: string, };

/**
 * In this process, as of the last time that it was asked something.
 */
export type McpServerState = { "kind": "stopped" } | { "kind": "starting" } | { "kind": "running" } | { "kind": "outdated" } | { "kind": "unauthorized" } | { "kind": "signingIn", url: string, } | { "kind": "failed", message: string, };

export type McpServerView = { name: string, 
/**
 * Why its entry cannot be used. It can still be removed.
 */
problem: string | null, 
/**
 * Its command or URL, on one line.
 */
target: string, 
/**
 * As JSON. Neither this nor `target` shows a secret that is written in the file.
 */
definition: string, 
/**
 * `mcp.json` holds what looks like a secret.
 */
hasPlainSecret: boolean, trusted: boolean, 
/**
 * Each `${secret:NAME}`, and whether it has a value.
 */
secrets: { [key in string]: boolean }, canSignIn: boolean, signedIn: boolean, state: McpServerState, };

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
 * A named DID such as `did:aroha:studio:planner`. Without one the DID is self-certifying, or rotatable.
 */
did?: string, rotatable?: boolean, 
/**
 * One of the user's rotatable people, who can then recover or revoke this rotatable agent.
 */
controller?: string, };

export type Notice = { "type": "changed", topic: Topic, } | { "type": "run", run: RunSummary, } | { "type": "trace", runId: string, event: TraceEvent, } | { "type": "text", runId: string, span: number, delta: string, };

export type Obligation = { payer: Party, 
/**
 * Absent for a tool whose rule names nobody, and for a budget sent to a remote agent that gave no receipt.
 */
payee: Party | null, 
/**
 * The payee's name, or else what was paid for.
 */
payeeName: string, paidUsd: Usd, refundedUsd: Usd, 
/**
 * What was paid, less what was refunded.
 */
owedUsd: Usd, 
/**
 * The ids of the latest payments, newest first.
 */
payments: Array<string>, };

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

export type Payment = { id: string, mandateId: string, 
/**
 * The payer.
 */
agent: Did, payee: Did | null, action: string, 
/**
 * The run or saga that made it.
 */
runId: string | null, amountUsd: Usd, state: PaymentState, at: Timestamp, };

export type PaymentReceipts = { payment: Payment, refund: SignedReceipt | null, note: string, 
/**
 * An Aroha action receipt.
 */
receipt: JsonValue, 
/**
 * What its `argsSha256` is the hash of.
 */
receiptArgs: JsonValue, signer: Did, signerKeyB64: PublicKey, };

export type PaymentRow = { agentName: string, id: string, mandateId: string, 
/**
 * The payer.
 */
agent: Did, payee: Did | null, action: string, 
/**
 * The run or saga that made it.
 */
runId: string | null, amountUsd: Usd, state: PaymentState, at: Timestamp, };

export type PaymentState = "held" | "spent" | "released" | "refunded";

export type PinService = "kubo" | "pinata";

export type Pinning = { service: PinService, 
/**
 * Left blank, the service's usual one is saved.
 */
url: string, };

export type PreviousVersion = { diff: Array<ManifestDiffLine>, 
/**
 * Why there is nothing to compare with.
 */
problem: string | null, };

export type PriceUnit = "dollars" | "cents";

export type ProjectOverview = { agents: Array<AgentSummary>, servers: Array<string>, skills: Array<string>, toolRules: { [key in string]: ToolRule }, 
/**
 * What is wrong in `mcp.json` and `tools.json`, by file.
 */
fileProblems: { [key in string]: Array<FileProblem> }, 
/**
 * The order in which an editor puts an agent file's fields.
 */
agentFields: Array<string>, };

export type ProposedCase = { agent: string, 
/**
 * A suite for that agent, which may not exist yet.
 */
suite: string, 
/**
 * One item of `cases`, not indented.
 */
yaml: string, };

/**
 * Signatures and the like, which a provider attaches to a call and demands back on later turns.
 */
export type ProviderData = { provider: ModelProvider, data: JsonValue, };

export type ProviderRanking = { 
/**
 * The winner first.
 */
ranked: Array<RankedProvider>, dropped: Array<DroppedProvider>, 
/**
 * Why the winner won, or why nobody did.
 */
reason: string, };

export type ProviderSettings = { provider: ModelProvider, baseUrl: string | null, defaultBaseUrl: string, hasKey: boolean, needsKey: boolean, 
/**
 * The environment variables that are set, and override what is saved.
 */
overriddenBy: Array<string>, };

export type Pruning = { 
/**
 * Runs that ended before this are old.
 */
before: Timestamp, 
/**
 * How many of them can go.
 */
runs: number, 
/**
 * How many stay: for a hold, an unfinished saga, a later message in their conversation, or a fork.
 */
kept: number, };

/**
 * A point on the curve that is not of small order. Written in base64url; read in either base64 alphabet.
 */
export type PublicKey = string;

export type PublicKeyFormat = "raw" | "pem";

export type PublishCheck = { title: string, status: PublishCheckStatus, detail: string, };

export type PublishCheckStatus = "passed" | "warning" | "failed" | "skipped";

/**
 * Publishing is public and permanent, so this is shown first.
 */
export type PublishPreview = { did: Did, 
/**
 * Its name in the project, if it is an agent. The caller adds the check of its tests.
 */
agent: string | null, registry: RegistryEntry, visibility: RecordVisibility, checks: Array<PublishCheck>, 
/**
 * The exact bytes, except that a field with a secret is masked, and then nothing is published.
 */
text: string, cid: string, previous: PreviousVersion | null, 
/**
 * Where an earlier attempt stopped.
 */
unfinished: PublishStep | null, };

export type PublishRequest = { kind: RecordKind, 
/**
 * Its name in the project.
 */
name: string, 
/**
 * Only a skill may have none.
 */
endpoint?: string, 
/**
 * Unless set, as it was, or else public.
 */
visibility?: RecordVisibility, includePrompt: boolean, skipEndpointCheck: boolean, 
/**
 * Has the preview run the conformance checks, which send the agent real messages.
 */
checkConformance: boolean, 
/**
 * This and what follows are for an MCP server or a skill; an agent's file has its own.
 */
did?: string, description?: string, skillType?: SkillType, };

export type PublishStep = "pin" | "register" | "confirm";

export type PublishedAgent = { did: Did, didHash: string, manifestCID: string, };

export type RankedProvider = { 
/**
 * 0 to 1: the sum of the contributions.
 */
score: number, factors: [SelectionContribution, SelectionContribution, SelectionContribution, SelectionContribution, SelectionContribution], name: string, did: Did, 
/**
 * The provider's own name for what was asked.
 */
capability: string, priceUsd: Usd, latencyMs: number, 
/**
 * 0 to 10,000.
 */
reputation: number, 
/**
 * 0 to 1, as is `availability`.
 */
preference: number, availability: number, };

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

export type RecordKind = "agent" | "mcp" | "skill";

/**
 * Hides the record. It does not protect the agent's endpoint.
 */
export type RecordVisibility = "public" | "unlisted" | "private";

export type RegistryEntry = { name: string, 
/**
 * Absent for the built-in hub.
 */
url: string | null, gateway: string | null, 
/**
 * Unless set, manifests are pinned at the gateway's host.
 */
pinning: Pinning | null, 
/**
 * The guard asks it about mandates that were issued elsewhere, and takes no answer as a denial.
 */
checksRevocations: boolean, };

/**
 * `None` keeps what is stored, and an empty text removes it.
 */
export type RegistryKeys = { apiKey?: string, pinningToken?: string, };

/**
 * Unsigned, and so only the registry's word. Times are Unix milliseconds.
 */
export type RegistryRecord = { did: Did, didHash: string, manifestCID: string, publicKeyB64: string, endpointUrl: string | null, capabilityIds: Array<string>, visibility: RecordVisibility, active: boolean | null, 
/**
 * 0 to 10,000.
 */
reputationScore: number | null, publishedBy: string | null, registeredAt: number | null, lastUpdatedAt: number | null, keyVersion: number | null, keyRotatedAt: number | null, };

export type RegistrySettings = { registries: Array<RegistryView>, 
/**
 * The name of the one that is searched, published to and asked for keys.
 */
current: string, 
/**
 * The environment variables that are set, and override what is saved.
 */
overriddenBy: Array<string>, };

export type RegistryTest = { 
/**
 * Who the registry says that the key belongs to, or else why it does not take it.
 */
owner: string | null, keyProblem: string | null, 
/**
 * What the owner of a private record needs in order to share it with this key.
 */
keyHash: string | null, };

export type RegistryView = { hasKey: boolean, hasPinningToken: boolean, 
/**
 * It is not saved, and so cannot be changed here.
 */
fromEnvironment: boolean, name: string, 
/**
 * Absent for the built-in hub.
 */
url: string | null, gateway: string | null, 
/**
 * Unless set, manifests are pinned at the gateway's host.
 */
pinning: Pinning | null, 
/**
 * The guard asks it about mandates that were issued elsewhere, and takes no answer as a denial.
 */
checksRevocations: boolean, };

export type RehearsedStep = { name: string, action: string, amountUsd: Usd, 
/**
 * With the money of the steps before it held.
 */
guard: GuardAnswer, 
/**
 * What a real run would know and this does not, such as an earlier result, or who makes the best offer.
 */
unknowns: Array<string>, };

export type Reputation = { 
/**
 * 0 to 10,000. An agent that we have never dealt with has 5,000.
 */
score: number, committed: number, compensated: number, failed: number, quotesAsked: number, quotesAnswered: number, };

export type ResolvedAgent = { record: RegistryRecord, 
/**
 * Checked against the record's CID, DID and key.
 */
manifest: JsonValue, };

export type ResolvedDid = { kind: DidKind, publicKeyB64: PublicKey, 
/**
 * The key before a web DID's rotation, while that cools down.
 */
predecessorKey: PublicKey | null, source: KeySource, 
/**
 * Why a stored log could not be compared with the registry's.
 */
warning: string | null, 
/**
 * Built from the key, not fetched.
 */
document: JsonValue, did: Did, 
/**
 * The shortened DID, for anyone without a name here.
 */
name: string, 
/**
 * One of the user's own identities, or one that they trust.
 */
known: boolean, human: boolean, };

export type ResolvedResource = { 
/**
 * Checked against the record's CID and DID.
 */
manifest: JsonValue | null, did: Did, didHash: string, 
/**
 * Empty if it has none.
 */
manifestCID: string, visibility: RecordVisibility, 
/**
 * Whether the API key that asked owns it, where the registry says.
 */
mine: boolean | null, active: boolean | null, publishedBy: string | null, registeredAt: number | null, lastUpdatedAt: number | null, name: string, description: string | null, endpointUrl: string | null, toolIds: Array<string>, skillType: SkillType | null, };

export type ResourcePage = { records: Array<ResourceRecord>, total: number, 
/**
 * Counted from 1.
 */
page: number, 
/**
 * Only the newest 10,000 were read.
 */
truncated: boolean, };

/**
 * An MCP server or a skill. It has no key, so all of it is the registry's word.
 */
export type ResourceRecord = { did: Did, didHash: string, 
/**
 * Empty if it has none.
 */
manifestCID: string, visibility: RecordVisibility, 
/**
 * Whether the API key that asked owns it, where the registry says.
 */
mine: boolean | null, active: boolean | null, publishedBy: string | null, registeredAt: number | null, lastUpdatedAt: number | null, name: string, description: string | null, endpointUrl: string | null, toolIds: Array<string>, skillType: SkillType | null, };

export type ReviewedSecret = { name: string, fate: SecretFate, };

export type ReviewedServer = { name: string, 
/**
 * Exactly what goes to `mcp.json`.
 */
definition: string, runsCommand: boolean, 
/**
 * `mcp.json` has an entry of this name.
 */
exists: boolean, secrets: Array<ReviewedSecret>, };

export type Risk = { kind: RiskKind, text: string, };

/**
 * The gravest first.
 */
export type RiskKind = "aroundTheGuard" | "notEnforced" | "notCapped" | "unlimited";

export type RunDetail = { 
/**
 * Passed on as they were stored.
 */
events: Array<TraceEvent>, id: string, kind: RunKind, 
/**
 * A project agent's name, a URL or a DID; or `SERVER/TOOL`, for a call with no agent.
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

export type RunKind = "agent" | "byHand" | "guarded";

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

export type RunSummary = { id: string, kind: RunKind, 
/**
 * A project agent's name, a URL or a DID; or `SERVER/TOOL`, for a call with no agent.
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

export type SagaCheck = { 
/**
 * Absent if any problem is an error.
 */
saga: SagaGraph | null, problems: Array<FileProblem>, };

export type SagaDetail = { 
/**
 * Who it acts as.
 */
holder: Party, mandateId: string, inputs: { [key in string]: JsonValue }, heldUsd: Usd, spentUsd: Usd, refundedUsd: Usd, 
/**
 * In the order that they commit.
 */
steps: Array<SagaStep>, timeline: Array<SagaNote>, id: string, name: string, 
/**
 * The project's folder.
 */
project: string, state: SagaState, 
/**
 * Why it is rolling back, or did.
 */
reason: string | null, 
/**
 * It goes no further until a person answers.
 */
waiting: boolean, 
/**
 * Its process has gone, and it has not been resumed yet.
 */
interrupted: boolean, startedAt: Timestamp, changedAt: Timestamp, };

export type SagaFault = "reserveFails" | "reserveHangs" | "reserveCrashes" | "rejected" | "commitFails" | "commitHangs" | "commitCrashes" | "undoFails";

/**
 * A broken file is listed too, with its first error.
 */
export type SagaFileSummary = { 
/**
 * The file's name without `.yaml`.
 */
name: string, description: string | null, steps: number, error: FileProblem | null, };

export type SagaGraph = { name: string | null, description: string | null, 
/**
 * Each with its default, which is null if it must be given.
 */
inputs: { [key in string]: JsonValue }, approvalAboveUsd: Usd | null, 
/**
 * In the order that they commit.
 */
steps: Array<SagaNode>, };

export type SagaMoney = "held" | "spent" | "released" | "refunded";

export type SagaNode = { name: string, 
/**
 * Where it starts in the file.
 */
line: number, isTool: boolean, 
/**
 * Absent for a tool, and where the best offer wins.
 */
agent: string | null, 
/**
 * A capability, or `SERVER/TOOL`.
 */
action: string, 
/**
 * As written, references and all.
 */
params: JsonValue, 
/**
 * The tool that undoes it. An agent's step is undone by Cancel.
 */
undo: string | null, amountUsd: Usd | null, amountFrom: string | null, approval: boolean, 
/**
 * Steps that must be reserved before it is.
 */
after: Array<string>, 
/**
 * Steps that must have committed before it starts.
 */
needs: Array<string>, };

/**
 * A line of the timeline.
 */
export type SagaNote = { at: Timestamp, 
/**
 * The step's index; absent for the saga as a whole.
 */
step: number | null, text: string, };

export type SagaOpenQuestion = { 
/**
 * Its id in the inbox.
 */
id: string, kind: SagaQuestionKind, reason: string, 
/**
 * Only an approval lapses.
 */
expiresAt: Timestamp | null, };

export type SagaPayment = { id: string, state: SagaMoney, amountUsd: Usd, 
/**
 * Only from [`Studio::saga_with_receipts`].
 */
receipts: PaymentReceipts | null, };

/**
 * Where in a saga a question arose.
 */
export type SagaQuestion = { id: string, name: string, 
/**
 * The project's folder.
 */
project: string, step: string, kind: SagaQuestionKind, 
/**
 * The provider, for an agent's step.
 */
payee: Did | null, 
/**
 * What the whole saga held when it asked, and for how many steps.
 */
heldUsd: Usd, heldSteps: number, 
/**
 * When the provider's hold lapses. After that the step is quoted, and asked about, again.
 */
reservedUntil: Timestamp | null, };

/**
 * Only an approval lapses. The others wait until a person retries or resolves them.
 */
export type SagaQuestionKind = "approval" | "undoFailed" | "noUndo";

export type SagaRehearsal = { name: string, steps: Array<RehearsedStep>, 
/**
 * The run with no fault, and then one for each fault that a step can meet.
 */
scenarios: Array<SagaScenario>, };

export type SagaRequest = { 
/**
 * The name of one of the project's sagas, or a path.
 */
file: string, 
/**
 * Who acts: the mandate's holder, or with no mandate the user, unless set.
 */
caller?: string, 
/**
 * A stored mandate's id, or a token. Without one the saga gets the default mandate, which has no money.
 */
mandate?: string, 
/**
 * Text is read as JSON, unless the input's default is text.
 */
inputs?: { [key in string]: JsonValue }, 
/**
 * By step name. The providers are real, and so is what they do.
 */
faults?: { [key in string]: InjectedFault }, };

/**
 * What a person found to be true of a step that could not be undone.
 */
export type SagaResolution = "undone" | "kept";

/**
 * Steps are named in the order that things happened to them.
 */
export type SagaScenario = { 
/**
 * Both are absent in the run with no fault.
 */
step: string | null, fault: SagaFault | null, 
/**
 * `COMPENSATING` means that it waits for a person.
 */
state: SagaState, error: string | null, undone: Array<string>, 
/**
 * What stays done, or may have, at the end.
 */
stays: Array<string>, needsPerson: Array<string>, spentUsd: Usd, heldUsd: Usd, };

export type SagaState = "PENDING" | "RESERVING" | "APPROVING" | "COMMITTING" | "COMMITTED" | "COMPENSATING" | "FAILED";

export type SagaStep = { state: SagaStepState, provider: Party | null, 
/**
 * Why that provider won, if it was chosen among others.
 */
ranking: ProviderRanking | null, payment: SagaPayment | null, 
/**
 * When the provider's hold lapses.
 */
reservedUntil: Timestamp | null, question: SagaOpenQuestion | null, result: JsonValue | null, error: string | null, name: string, 
/**
 * Where it starts in the file.
 */
line: number, isTool: boolean, 
/**
 * Absent for a tool, and where the best offer wins.
 */
agent: string | null, 
/**
 * A capability, or `SERVER/TOOL`.
 */
action: string, 
/**
 * As written, references and all.
 */
params: JsonValue, 
/**
 * The tool that undoes it. An agent's step is undone by Cancel.
 */
undo: string | null, amountUsd: Usd | null, amountFrom: string | null, approval: boolean, 
/**
 * Steps that must be reserved before it is.
 */
after: Array<string>, 
/**
 * Steps that must have committed before it starts.
 */
needs: Array<string>, };

export type SagaStepState = "PENDING" | "RESERVING" | "RESERVED" | "LAPSED" | "APPROVING" | "COMMITTING" | "COMMITTED" | "CANCELLING" | "CANCELLED" | "FAILED" | "STUCK" | "KEPT";

export type SagaSummary = { id: string, name: string, 
/**
 * The project's folder.
 */
project: string, state: SagaState, 
/**
 * Why it is rolling back, or did.
 */
reason: string | null, 
/**
 * It goes no further until a person answers.
 */
waiting: boolean, 
/**
 * Its process has gone, and it has not been resumed yet.
 */
interrupted: boolean, startedAt: Timestamp, changedAt: Timestamp, };

export type SecretFate = "moves" | "stored" | "missing";

export type SelectionContribution = { factor: SelectionFactor, 
/**
 * 0 to 1, where 1 is best.
 */
value: number, 
/**
 * The five add up to 1.
 */
weight: number, contribution: number, };

export type SelectionFactor = "price" | "reputation" | "latency" | "preference" | "availability";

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

export type SignedReceipt = { 
/**
 * An Aroha action receipt.
 */
receipt: JsonValue, 
/**
 * What its `argsSha256` is the hash of.
 */
receiptArgs: JsonValue, signer: Did, signerKeyB64: PublicKey, };

export type SkillType = "rag" | "web-search" | "memory" | "code" | "data" | "custom";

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

export type SuiteCheck = { 
/**
 * Absent if there is any problem.
 */
suite: SuiteOutline | null, problems: Array<FileProblem>, };

export type SuiteOutline = { description: string | null, isSaga: boolean, 
/**
 * Those under test.
 */
agents: Array<string>, 
/**
 * The template that its `mandate` names.
 */
template: string | null, columns: Array<string>, 
/**
 * Their names, with one for each row of a table.
 */
cases: Array<string>, 
/**
 * What a live run may really call.
 */
live: Array<string>, };

export type SuitePlan = { name: string, cases: Array<string>, columns: Array<string>, };

export type SuiteSource = { name: string, path: string, pathInProject: string, text: string, 
/**
 * Given back when saving, so that an edit made outside is never overwritten.
 */
revision: string, };

/**
 * A broken file is listed too, with its first error.
 */
export type SuiteSummary = { 
/**
 * `a/b` for `tests/a/b.yaml`; with any other ending, its path in the project.
 */
name: string, outline: SuiteOutline | null, error: FileProblem | null, };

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
 * A `CaseResult` without its details.
 */
export type TestCell = { position: number, suite: string, name: string, column: string, passed: boolean, attempts: number, passes: number, change: CaseChange | null, durationMs: number, 
/**
 * Why it failed, in a few words.
 */
reason: string | null, };

export type TestCells = { 
/**
 * In the order that they ended.
 */
cells: Array<TestCell>, 
/**
 * What to pass as `after` for those that follow.
 */
cursor: number, hasMore: boolean, };

/**
 * The grid, before any of it has run. With `onlyFailed`, some of its cells may stay empty.
 */
export type TestPlan = { id: string, 
/**
 * How many results to expect.
 */
total: number, suites: Array<SuitePlan>, };

export type TestReportFormat = "html" | "junit";

export type TestRequest = { 
/**
 * Names of suites, or paths of files or folders. The default is all of `tests/`.
 */
suites?: Array<string>, 
/**
 * Only cases with exactly these names.
 */
cases?: Array<string>, 
/**
 * Only cases with this in their name, in upper or lower case.
 */
filter?: string, 
/**
 * Only cases that failed when they last ran.
 */
onlyFailed?: boolean, repeat?: number, 
/**
 * In place of each suite's own.
 */
agents?: Array<string>, 
/**
 * In place of each suite's own, as `PROVIDER/MODEL`.
 */
models?: Array<string>, traffic?: TestTraffic, 
/**
 * Lets what a suite lists under `live` really be called.
 */
live?: boolean, 
/**
 * How many cases run at once; 8 unless set.
 */
concurrency?: number, 
/**
 * For a remote agent under test.
 */
bearer?: string, };

export type TestRunSummary = { id: string, startedAt: Timestamp, durationMs: number, suites: Array<string>, traffic: TestTraffic, 
/**
 * These count a case once for each column, however often it was repeated.
 */
passed: number, failed: number, flaky: number, regressed: number, fixed: number, 
/**
 * It did not reach the end of its plan.
 */
stopped: boolean, };

/**
 * The cases of one column whose latest result is from the run that started at `ran_at`.
 */
export type TestStanding = { suite: string, column: string, ranAt: Timestamp, passed: number, failed: number, };

/**
 * Where the answers of models, tools and remote agents come from, where no stub gives them.
 */
export type TestTraffic = "real" | "record" | "replay";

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

export type ToolField = { name: string, description: string | null, kind: ToolFieldKind, required: boolean, 
/**
 * The values of a `choice`. One is entered as its text, or as JSON when it is not a string.
 */
choices: Array<JsonValue>, default: JsonValue | null, };

export type ToolFieldKind = "text" | "number" | "integer" | "boolean" | "choice" | "json";

/**
 * With one variant there is nothing to pick, and with none the arguments are typed as JSON.
 */
export type ToolForm = { variants: Array<ToolFormVariant>, };

export type ToolFormInput = { "kind": "fields", variant: number, values: { [key in string]: string }, } | { "kind": "json", text: string, };

export type ToolFormVariant = { title: string, fields: Array<ToolField>, };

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

export type Topic = "project" | "identities" | "mandates" | "approvals" | "runs" | "sagas" | "serving" | "tools" | "hub" | "settings";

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
revision: string, mandate: RunMandate, envelope: Envelope, } | { "type": "model_call", provider: string, model: string | null, 
/**
 * After a turn's first call, only the messages that are new: the system prompt, the tools and the earlier
 * messages are those of the calls before it. A trace would otherwise grow with the square of its steps.
 */
request: ModelRequest, } | { "type": "tool_call", 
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

export type TrustRequest = { did: string, 
/**
 * Also accept the chains that start at it.
 */
human: boolean, name?: string, 
/**
 * A public key to pin, raw or SPKI.
 */
key?: string, };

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

export type VoidedMandate = { id: string, sentence: string, 
/**
 * The live mandates below it, which end too.
 */
descendants: number, };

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
uncapped: boolean, reason: string, askedAt: Timestamp, expiresAt: Timestamp, saga?: SagaQuestion, };

export type WhatIfQuestion = { action?: string, 
/**
 * As typed.
 */
amount?: string, 
/**
 * A name or a DID.
 */
payee?: string, merchantCategory?: string, };

export type Withdrawal = "removed" | "hidden";

export type Workspace = { projectName: string, projectPath: string, isExample: boolean, 
/**
 * What `~` stands for.
 */
userFolder: string | null, 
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

export type WrapFramework = "langchain" | "langgraph" | "crewai" | "google-adk" | "openai" | "autogen";

export type WrapRequest = { 
/**
 * `MODULE:OBJECT`.
 */
object: string, framework: WrapFramework, 
/**
 * After its module unless set.
 */
name?: string, description?: string, 
/**
 * Where the module can be imported, and the script goes. The project unless set.
 */
folder?: string, 
/**
 * Unless set, the first from 8000 that no agent of the project has.
 */
port?: number, 
/**
 * With none, the user.
 */
callers: Array<string>, 
/**
 * For LangChain: the chain's input that takes the message.
 */
inputKey?: string, 
/**
 * For OpenAI: the object is a plain client, which asks this model.
 */
model?: string, overwrite: boolean, };

export type WrappedAgent = { 
/**
 * Its name in the project.
 */
agent: string, generated: Generated, };

export type Commands = {
  workspace: { args: Record<symbol, never>; result: Workspace };
  progress: { args: Record<symbol, never>; result: GuideProgress };
  open_project: { args: { path: string, }; result: null };
  open_example: { args: Record<symbol, never>; result: null };
  create_project: { args: { path: string, starter: Starter, }; result: null };
  key_storage: { args: Record<symbol, never>; result: KeyStorage };
  unlock_vault: { args: { passphrase: string, }; result: null };
  use_temporary_keys: { args: Record<symbol, never>; result: null };
  leave_temporary_keys: { args: Record<symbol, never>; result: null };
  providers: { args: Record<symbol, never>; result: Array<ProviderSettings> };
  save_provider: { args: { provider: ModelProvider, baseUrl?: string | null, apiKey?: string | null, }; result: null };
  provider_models: { args: { provider: ModelProvider, }; result: Array<string> };
  identities: { args: Record<symbol, never>; result: Array<Identity> };
  identity: { args: { who: string, }; result: IdentityDetail };
  create_identity: { args: { identity: NewIdentity, }; result: Identity };
  rename_identity: { args: { who: string, name: string, }; result: Identity };
  trust_identity: { args: { request: TrustRequest, }; result: Identity };
  untrust_identity: { args: { who: string, }; result: Identity };
  resolve_did: { args: { did: string, }; result: ResolvedDid };
  preview_key_action: { args: { who: string, action: KeyAction, }; result: KeyActionPreview };
  apply_key_action: { args: { who: string, action: KeyAction, reason?: string | null, }; result: KeyActionOutcome };
  send_key_log: { args: { who: string, }; result: null };
  import_identity: { args: { identity: NewIdentity, path: string, }; result: Identity };
  export_key: { args: { who: string, export: KeyExport, path: string, }; result: null };
  import_key_log: { args: { path: string, }; result: KeyHistory };
  export_key_log: { args: { who: string, path: string, }; result: null };
  back_up_identities: { args: { path: string, passphrase: string, }; result: BackupSummary };
  restore_identities: { args: { path: string, passphrase: string, }; result: BackupSummary };
  encrypt_payload: { args: { who: string, json: string, }; result: string };
  decrypt_payload: { args: { who: string, json: string, }; result: string };
  project: { args: Record<symbol, never>; result: ProjectOverview };
  agent_source: { args: { name: string, }; result: FileSource };
  check_agent: { args: { text: string, }; result: AgentCheck };
  save_agent: { args: { name: string, text: string, revision?: string | null, }; result: FileSource };
  agent_templates: { args: Record<symbol, never>; result: Array<AgentTemplate> };
  add_agent_from_template: { args: { name: string, template: string, }; result: FileSource };
  delete_agent: { args: { name: string, }; result: null };
  make_agent_identity: { args: { name: string, }; result: AgentIdentity | null };
  mark_tool: { args: { id: string, rule?: ToolRule | null, }; result: null };
  trust_items: { args: Record<symbol, never>; result: Array<TrustItem> };
  trust_project: { args: { digests: Array<string>, }; result: Array<TrustItem> };
  mandates: { args: { selection?: MandateSelection | null, }; result: Array<MandateView> };
  count_mandates: { args: Record<symbol, never>; result: number };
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
  preview_pruning: { args: { olderThan: string, allProjects: boolean, }; result: Pruning };
  prune_runs: { args: { before: Timestamp, allProjects: boolean, most: number, }; result: number };
  reclaim_space: { args: Record<symbol, never>; result: number };
  save_bearer: { args: { url: string, token: string, }; result: null };
  approvals: { args: { skip?: number | null, limit?: number | null, }; result: Array<WaitingApproval> };
  count_approvals: { args: Record<symbol, never>; result: number };
  answer_approval: { args: { id: string, answer: ApprovalAnswer, }; result: null };
  saga_files: { args: Record<symbol, never>; result: Array<SagaFileSummary> };
  saga_source: { args: { name: string, }; result: FileSource };
  check_saga: { args: { text: string, }; result: SagaCheck };
  save_saga: { args: { name: string, text: string, revision?: string | null, }; result: FileSource };
  delete_saga: { args: { name: string, }; result: null };
  rehearse_saga: { args: { request: SagaRequest, }; result: SagaRehearsal };
  start_saga: { args: { request: SagaRequest, }; result: string };
  stop_saga: { args: { id: string, }; result: null };
  resolve_saga: { args: { id: string, step: string, resolution: SagaResolution, }; result: null };
  sagas: { args: { before?: string | null, limit: number, }; result: Array<SagaSummary> };
  saga: { args: { id: string, }; result: SagaDetail };
  suites: { args: Record<symbol, never>; result: Array<SuiteSummary> };
  suite_source: { args: { name: string, }; result: SuiteSource };
  check_suite: { args: { name: string, text: string, }; result: SuiteCheck };
  create_suite: { args: { name: string, agent: string, }; result: SuiteSource };
  save_suite: { args: { name: string, text: string, revision?: string | null, }; result: SuiteSource };
  delete_suite: { args: { name: string, revision?: string | null, }; result: null };
  propose_case: { args: { runId: string, }; result: ProposedCase };
  add_case: { args: { suite: string, agent: string, yaml: string, }; result: SuiteSource };
  plan_tests: { args: { request: TestRequest, }; result: TestPlan };
  run_tests: { args: Record<symbol, never>; result: TestRunSummary };
  stop_tests: { args: Record<symbol, never>; result: null };
  test_history: { args: { limit: number, }; result: Array<TestRunSummary> };
  test_standings: { args: Record<symbol, never>; result: Array<TestStanding> };
  test_cells: { args: { id: string, after: number, }; result: TestCells };
  case_result: { args: { id: string, position: number, }; result: CaseResult };
  case_trace: { args: { id: string, position: number, }; result: CaseTrace };
  save_test_report: { args: { id: string, format: TestReportFormat, path: string, }; result: string };
  check_conformance: { args: { id: string, request: ConformanceRequest, }; result: ConformanceReport };
  conformance_so_far: { args: { id: string, }; result: Array<ConformanceCheck> | null };
  hijack: { args: { id: string, request: HijackRequest, }; result: HijackReport };
  hijack_so_far: { args: { id: string, }; result: HijackProgress | null };
  stop_checking: { args: { id: string, }; result: null };
  serving: { args: Record<symbol, never>; result: Array<Serving> };
  serve: { args: { request: ServeRequest, }; result: Serving };
  stop_serving: { args: { agent: string, }; result: null };
  search_hub: { args: { text: string, page: number, }; result: HubSearch };
  search_resources: { args: { kind: RecordKind, text: string, page: number, }; result: ResourcePage };
  refresh_hub: { args: Record<symbol, never>; result: null };
  resolve_agent: { args: { did: string, }; result: ResolvedAgent };
  resolve_resource: { args: { kind: RecordKind, did: string, }; result: ResolvedResource };
  add_sub_agent: { args: { did: string, parent: string, }; result: null };
  preview_publication: { args: { request: PublishRequest, }; result: PublishPreview };
  publish: { args: { registry: string, request: PublishRequest, cid: string, }; result: PublishedAgent };
  publishing_step: { args: { registry: string, did: Did, }; result: PublishStep | null };
  stop_publishing: { args: Record<symbol, never>; result: null };
  withdraw: { args: { kind: RecordKind, did: string, }; result: Withdrawal };
  set_visibility: { args: { kind: RecordKind, did: string, visibility: RecordVisibility, }; result: null };
  rotate_registered_key: { args: { did: string, }; result: null };
  access_grants: { args: { kind: RecordKind, did: string, }; result: Array<AccessGrant> };
  grant_access: { args: { kind: RecordKind, did: string, request: GrantRequest, }; result: AccessGrant };
  revoke_access: { args: { id: string, }; result: null };
  publish_revocation: { args: { id: string, }; result: string };
  revocation_statuses: { args: { chain: string, }; result: Array<LinkStatus> };
  registry_settings: { args: Record<symbol, never>; result: RegistrySettings };
  save_registry: { args: { entry: RegistryEntry, replaces?: string | null, keys: RegistryKeys, }; result: null };
  choose_registry: { args: { name: string, }; result: null };
  remove_registry: { args: { name: string, }; result: null };
  test_registry: { args: { name: string, }; result: RegistryTest };
  reputation: { args: { who: string, }; result: Reputation };
  ledger_statement: { args: Record<symbol, never>; result: LedgerStatement };
  payment_receipts: { args: { id: string, }; result: PaymentReceipts };
  mcp_servers: { args: Record<symbol, never>; result: Array<McpServerView> };
  review_mcp_servers: { args: { text: string, }; result: McpImportReview };
  add_mcp_servers: { args: { text: string, add: Array<string>, replace: Array<string>, }; result: null };
  remove_mcp_server: { args: { server: string, }; result: null };
  set_mcp_secret: { args: { name: string, value: string, }; result: null };
  mcp_sign_in: { args: { server: string, }; result: null };
  mcp_sign_out: { args: { server: string, }; result: null };
  connect_mcp_server: { args: { server: string, }; result: null };
  restart_mcp_server: { args: { server: string, }; result: null };
  stop_mcp_server: { args: { server: string, }; result: null };
  mcp_catalog: { args: { server: string, }; result: McpCatalog | null };
  mcp_log: { args: { server: string, }; result: Array<string> };
  read_mcp_resource: { args: { server: string, uri: string, }; result: Array<McpContent> };
  get_mcp_prompt: { args: { server: string, name: string, values: { [key in string]: string }, }; result: Array<McpPromptMessage> };
  fill_tool_form: { args: { tool: string, input: ToolFormInput, }; result: FilledForm };
  call_tool: { args: { call: HandCall, }; result: HandCallResult };
  mcp_client_config: { args: { offering: McpOffering, client: McpClient, }; result: McpClientConfig };
  skill_source: { args: { name: string, }; result: FileSource };
  save_skill: { args: { name: string, text: string, revision?: string | null, }; result: FileSource };
  delete_skill: { args: { name: string, }; result: null };
  plan_export: { args: { request: ExportRequest, }; result: Generated };
  export_agent: { args: { request: ExportRequest, folder: string, overwrite: boolean, }; result: Generated };
  wrap_agent: { args: { request: WrapRequest, }; result: WrappedAgent };
};
