import { useState } from "react";
import type { SagaDetail } from "../../api";
import { Button, formatDuration, formatTime } from "../../components";

const PAGE = 200;

export function Timeline({ saga, onStep }: { saga: SagaDetail; onStep: (name: string) => void }) {
  const [count, setCount] = useState(PAGE);
  const first = Math.max(0, saga.timeline.length - count);
  const notes = saga.timeline.slice(first).map((note, index) => ({ ...note, place: first + index }));
  return (
    <>
      {first > 0 && <Button onClick={() => setCount(count + PAGE)}>Show earlier ({first})</Button>}
      <ol className="saga-timeline" aria-label="Timeline">
        {notes.map(({ place, at, step, text }) => {
          const name = step === null ? undefined : saga.steps[step]?.name;
          return (
            <li key={place}>
              <time className="small muted numeric" dateTime={at} title={formatTime(at)}>
                +{formatDuration(Math.max(0, Date.parse(at) - Date.parse(saga.startedAt)))}
              </time>
              {name ? (
                <span>
                  <button type="button" className="link" onClick={() => onStep(name)}>
                    {name}
                  </button>{" "}
                  {text}
                </span>
              ) : (
                <strong>{text}</strong>
              )}
            </li>
          );
        })}
      </ol>
    </>
  );
}
