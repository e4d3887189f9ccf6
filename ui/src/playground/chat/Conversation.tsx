import "./chat.css";
import { useEffect, useState } from "react";
import { type RunSummary, useQueryOf } from "../../api";
import { Button, ErrorNote } from "../../components";
import { useFollow } from "../useFollow";
import { Turn } from "./Turn";

const PAGE = 20;

/** The runs of the conversation that `run` belongs to, oldest first. */
export function useConversation(run?: RunSummary) {
  const session = { agent: run?.agent ?? "", caller: run?.caller?.did, sessionId: run?.sessionId ?? "" };
  const { data = [], error } = useQueryOf("session_runs", session, ["runs"], { enabled: !!run });
  // A run that has just started is not listed yet.
  return { turns: !run || data.some(({ id }) => id === run.id) ? data : [...data, run], error };
}

export function Conversation({ selected }: { selected: RunSummary }) {
  const { turns, error } = useConversation(selected);
  const [pages, setPages] = useState(1);
  const position = turns.findIndex(({ id }) => id === selected.id);
  const first = Math.max(0, Math.min(position, turns.length - pages * PAGE));
  const isLatest = position === turns.length - 1;
  const scroller = useFollow(selected.id, isLatest, ".approval");
  useEffect(() => {
    if (!isLatest) scroller.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [scroller, selected.id, isLatest]);
  return (
    <>
      <h2 className="unseen">Conversation</h2>
      <div ref={scroller} className="chat" role="log" aria-label="Conversation" aria-live="off">
        <div>
          <ErrorNote error={error} />
          {first > 0 && <Button onClick={() => setPages(pages + 1)}>Show earlier messages</Button>}
          {turns.slice(first).map((run) => (
            <Turn key={run.id} listed={run} isSelected={run.id === selected.id} />
          ))}
        </div>
      </div>
    </>
  );
}
