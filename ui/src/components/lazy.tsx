import { lazy, Suspense } from "react";
import type { CodeEditorProps } from "./CodeEditor";
import { Loading } from "./Status";

export type { EditorProblem } from "./CodeEditor";

const LazyEditor = lazy(() => import("./CodeEditor"));
const LazyMarkdown = lazy(() => import("./Markdown"));

export function CodeEditor(props: CodeEditorProps) {
  return (
    <Suspense fallback={<Loading />}>
      <LazyEditor {...props} />
    </Suspense>
  );
}

export function Markdown({ text }: { text: string }) {
  return (
    <Suspense fallback={<p>{text}</p>}>
      <LazyMarkdown text={text} />
    </Suspense>
  );
}
