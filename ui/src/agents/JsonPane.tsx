import { CircleAlert, TriangleAlert } from "lucide-react";
import { useMemo } from "react";
import type { FileProblem } from "../api";
import { CodeEditor, type EditorProblem, sentence } from "../components";

export function JsonPane({
  label = "Agent JSON",
  language,
  text,
  problems,
  onChange,
}: {
  label?: string;
  language?: "yaml";
  text: string;
  problems: FileProblem[];
  onChange: (text: string) => void;
}) {
  const marks = useMemo(
    () => problems.map((problem): EditorProblem => ({ ...problem, severity: problem.warning ? "warning" : "error" })),
    [problems],
  );
  // The editor knows one kind of line ending, and the file keeps its own.
  const ending = text.includes("\r\n") ? "\r\n" : "\n";
  return (
    <div className="agents-json">
      <CodeEditor
        label={label}
        language={language}
        value={text.replaceAll("\r\n", "\n")}
        problems={marks}
        onChange={(edited) => onChange(edited.replaceAll("\n", ending))}
      />
      {problems.length > 0 && <ProblemList label="Problems" problems={problems} />}
    </div>
  );
}

export function ProblemList({ label, problems }: { label: string; problems: FileProblem[] }) {
  return (
    <ul className="agents-problems small" aria-label={label}>
      {problems.map(({ field, line, column, message, warning }) => (
        <li key={`${field}:${line}:${column}:${message}`} data-tone={warning ? "waiting" : "refused"}>
          {warning ? <TriangleAlert role="img" aria-label="Warning" /> : <CircleAlert role="img" aria-label="Error" />}
          <span className="grow">
            <span className="muted">
              Line {line}
              {field && `, ${field}`}:
            </span>{" "}
            {sentence(message)}
          </span>
        </li>
      ))}
    </ul>
  );
}
