import "../../agents/agents.css";
import { useEffect, useState } from "react";
import { JsonPane } from "../../agents/JsonPane";
import { type FileProblem, useQueryOf } from "../../api";
import { counted, ErrorNote } from "../../components";

const NO_PROBLEMS: FileProblem[] = [];
/** A check reads the suite's tables too, so it waits for a pause in the typing. */
const CHECK_AFTER_MS = 150;

type Props = { name: string; text: string; onChange: (text: string) => void };

export function SuiteEditor({ name, text, onChange }: Props) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), CHECK_AFTER_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const check = useQueryOf("check_suite", { name, text: settled }, ["project"], { keepPrevious: true, gcTime: 0 });
  const outline = check.data?.suite;
  return (
    <>
      <ErrorNote error={check.error} />
      <JsonPane
        label="Suite YAML"
        language="yaml"
        text={text}
        problems={check.data?.problems ?? NO_PROBLEMS}
        onChange={onChange}
      />
      {outline && (
        <footer className="tests-foot row small muted">
          <span className="truncate">
            {counted(outline.cases.length, "case")} for {outline.columns.join(", ")}
          </span>
        </footer>
      )}
    </>
  );
}
