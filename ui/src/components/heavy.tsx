import { onDemand } from "./onDemand";
import { Loading } from "./Status";

export type { EditorProblem } from "./CodeEditor";

// These two bring large libraries, which must stay out of the code that loads at start-up.
export const CodeEditor = onDemand(
  () => import("./CodeEditor"),
  "CodeEditor",
  () => <Loading />,
);

export const Markdown = onDemand(
  () => import("./Markdown"),
  "Markdown",
  ({ text }) => <p>{text}</p>,
);
