import type { TraceEvent, TraceFinish } from "../../api";

export type Opening = Exclude<TraceEvent, { type: "finished" }>;
export type EventOf<Type extends TraceEvent["type"]> = Extract<TraceEvent, { type: Type }>;

/** A span of the trace. Times are milliseconds since 1970. */
export type Step = {
  event: Opening;
  finish?: TraceFinish;
  start: number;
  /** Absent while it is open. */
  end?: number;
  depth: number;
  parent?: Step;
  children: Step[];
  /** Of a model call: the guard's routine "allow", which has no row of its own. */
  permit?: EventOf<"guard">;
  /** Of a model call: the tool calls that it asked for. */
  calls: Step[];
};

/** A run's events, folded into a tree as they come. They may come twice, or out of order. */
export class Trace {
  readonly roots: Step[] = [];
  /** What the chat shows on the way to the reply: denials, questions, warnings, and words said before a tool call. */
  readonly moments: Step[] = [];
  /** How many events have been folded. */
  length = 0;
  /** When the latest of them happened. */
  latest = 0;
  /** What the run's own agent is saying. */
  speech = "";
  readonly #steps = new Map<number, Step>();
  readonly #early = new Map<number, TraceEvent>();

  /** Events are waiting for an earlier one that was missed. */
  get hasGap() {
    return this.#early.size > 0;
  }

  add(event: TraceEvent) {
    if (event.seq >= this.length) this.#early.set(event.seq, event);
    for (let next = this.#early.get(this.length); next; next = this.#early.get(this.length)) {
      this.#early.delete(this.length++);
      this.latest = Date.parse(next.at);
      if (next.type === "finished") this.#close(next);
      else this.#open(next);
    }
  }

  /** Once a span has finished, its whole text is known, and pieces that are still on their way are not needed. */
  say(span: number, delta: string) {
    if (!this.#steps.get(span)?.finish) this.speech += delta;
  }

  step(span: number | undefined): Step | undefined {
    return span === undefined ? undefined : this.#steps.get(span);
  }

  /** The steps from top to bottom, without the insides of those that are `collapsed`. */
  rows(collapsed?: ReadonlySet<number>): Step[] {
    const rows: Step[] = [];
    const visit = (step: Step) => {
      rows.push(step);
      if (!collapsed?.has(step.event.span)) step.children.forEach(visit);
    };
    this.roots.forEach(visit);
    return rows;
  }

  #open(event: Opening) {
    const parent = this.step(event.parent ?? undefined);
    const siblings = parent?.children ?? this.roots;
    const depth = parent ? parent.depth + 1 : 0;
    const step: Step = { event, parent, depth, start: this.latest, children: [], calls: [] };
    const before = siblings.at(-1)?.event;
    if (event.type === "guard" || event.type === "warning") step.end = step.start;
    if (event.type === "model_call" && before?.type === "guard" && before.decision === "allow") {
      step.permit = before;
      siblings.pop();
    }
    if (event.type === "tool_call" && !event.reported) {
      siblings.findLast((sibling) => sibling.event.type === "model_call")?.calls.push(step);
    }
    if (event.type === "approval" || event.type === "warning" || isDenial(event)) this.moments.push(step);
    siblings.push(step);
    this.#steps.set(event.span, step);
  }

  #close(finish: EventOf<"finished">) {
    const step = this.#steps.get(finish.span);
    if (!step) return;
    step.finish = finish;
    step.end = this.latest;
    if (step.event.type !== "model_call" || step.depth !== 1) return;
    const goesOn = finish.toolCalls.length > 0;
    if (goesOn && finish.output) this.moments.push(step);
    this.speech = goesOn ? "" : finish.output;
  }
}

const isDenial = (event: Opening) => event.type === "guard" && event.decision === "deny";

/** What a model call sent. The trace keeps only what each call of a turn adds to those before it. */
export function wholeRequest({ event, parent }: Step) {
  const requests = (parent?.children ?? []).flatMap((sibling) =>
    sibling.event.type === "model_call" && sibling.event.seq <= event.seq ? [sibling.event.request] : [],
  );
  const messages = requests.flatMap((request) => request.messages);
  return { ...requests.at(-1), system: requests[0]?.system, messages, tools: requests[0]?.tools };
}
