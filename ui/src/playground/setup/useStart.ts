import { useEffect, useRef, useState } from "react";
import { act, call, type RunSummary, type StudioError, toStudioError } from "../../api";
import { navigate } from "../../shell";
import { liveRun } from "../trace/liveRuns";
import type { Setup } from "./useSetup";

type Problem = Pick<StudioError, "message">;

/** Starts runs as `setup` says, going on from the conversation of `shown` if there is one. */
export function useStart(setup: Setup, shown?: RunSummary) {
  const [isStarting, setStarting] = useState(false);
  const [failure, setFailure] = useState<{ agent: string; error: Problem }>();
  const attempt = useRef(0);

  const current = useRef(setup);
  current.current = setup;
  const awaitingMandates = useRef<(() => void)[]>([]);
  const hasMandates = setup.isReady || !!setup.readError;
  useEffect(() => {
    if (hasMandates) for (const resume of awaitingMandates.current.splice(0)) resume();
  }, [hasMandates]);

  const start = async (message: string) => {
    // Sent sooner, it would go under the default mandate and not the one about to be shown.
    const { isReady, readError: failed } = current.current;
    if (!isReady && !failed) await new Promise<void>((resume) => awaitingMandates.current.push(resume));
    const { agent, choices, contextError, readError, reference, url } = current.current;
    if (readError) throw readError;
    if (contextError) throw new Error(contextError);
    if (!agent && !reference.trim()) throw new Error("enter the agent's URL or DID first");
    const request = current.current.request(message);
    if (choices.keepsBearer && request.bearer && url) await act("save_bearer", { url, token: request.bearer });
    return act("start_run", { request: { ...request, sessionId: shown?.inbound ? undefined : shown?.sessionId } });
  };

  const send = async (message: string): Promise<boolean> => {
    const mine = ++attempt.current;
    setFailure(undefined);
    setStarting(true);
    try {
      const run = await start(message);
      // Stop was pressed before there was a run to stop.
      if (attempt.current !== mine) {
        await call("stop_run", { id: run.id });
        return false;
      }
      setup.choose({ sessionId: run.sessionId });
      showRun(run);
      return true;
    } catch (thrown) {
      if (attempt.current === mine) setFailure({ agent: setup.reference, error: toStudioError(thrown) });
      return false;
    } finally {
      if (attempt.current === mine) setStarting(false);
    }
  };

  const cancel = () => {
    attempt.current++;
    setStarting(false);
  };

  return { send, cancel, isStarting, error: failure?.agent === setup.reference ? failure.error : null };
}

export function showRun(run: RunSummary, compare?: string) {
  liveRun(run.id).update(run);
  navigate({ screen: "playground", run: run.id, compare });
}
