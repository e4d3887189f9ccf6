import {
  act,
  call,
  queryClient,
  type StudioError,
  type SuiteSummary,
  type TestPlan,
  type TestRequest,
  toStudioError,
} from "../../api";
import { saveDrafts } from "../../files/drafts";
import { createStore, toast, toastError } from "../../shell";
import { generation } from "../../workspace/current";
import { outcomeOf } from "../words";

/** It has no plan until its suites have been saved and checked. */
export type ActiveRun = { request: TestRequest; plan?: TestPlan; isStopping?: boolean };
type LiveQuestion = { suites: SuiteSummary[]; answer: (confirmed: boolean) => void };

const RESULT_QUERIES = ["test_cells", "test_history", "test_standings"];

/** These outlive the screen, since tests go on while another is shown. */
export const activeRun = createStore<ActiveRun | null>(null);
export const runError = createStore<StudioError | null>(null);
export const liveQuestion = createStore<LiveQuestion | null>(null);
let isWatched = false;

export const draftFolder = (projectPath: string) => `${projectPath}/tests`;

/** An effect for the screen. A run that ends unwatched says so in a toast. */
export function watchRuns() {
  isWatched = true;
  return () => {
    isWatched = false;
    liveQuestion.get()?.answer(false);
  };
}

/** Saves the edits of the suites that it runs, so that what runs is what the editor shows. */
export async function runTests(request: TestRequest, onStart?: () => void) {
  if (activeRun.get()) return;
  const startedIn = generation.get();
  activeRun.set({ request });
  runError.set(null);
  try {
    const { projectPath } = await call("workspace", {});
    await saveDrafts("suite", draftFolder(projectPath), request.suites);
    if (request.live && !(await confirmLive(request))) return;
    const plan = await act("plan_tests", { request });
    if (activeRun.get()?.isStopping) return;
    activeRun.set({ request, plan });
    if (isWatched) onStart?.();
    const summary = await call("run_tests", {});
    await queryClient.invalidateQueries({ predicate: ({ queryKey }) => RESULT_QUERIES.includes(`${queryKey[0]}`) });
    if (isWatched || summary.stopped) return;
    toast(`Tests ended: ${outcomeOf(summary)}`, summary.failed ? "refused" : "ok");
  } catch (thrown) {
    if (generation.get() !== startedIn) return;
    runError.set(toStudioError(thrown));
    if (!isWatched) toastError(toStudioError(thrown));
  } finally {
    activeRun.set(null);
  }
}

export function stopTests() {
  activeRun.set((run) => run && { ...run, isStopping: true });
  call("stop_tests", {}).catch(toastError);
}

/** The suites are read afresh: what is confirmed must be what is on disk. */
async function confirmLive(request: TestRequest) {
  const all = await call("suites", {});
  const suites = all.filter(({ name, outline }) => outline?.live.length && (request.suites?.includes(name) ?? true));
  const confirmed = await new Promise<boolean>((answer) => liveQuestion.set({ suites, answer }));
  liveQuestion.set(null);
  return confirmed;
}
