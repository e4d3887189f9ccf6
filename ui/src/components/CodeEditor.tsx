import "./CodeEditor.css";
import { json } from "@codemirror/lang-json";
import { forceParsing, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, type Text } from "@codemirror/state";
import { Decoration } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import { useEffect, useEffectEvent, useRef, useState } from "react";

/** Lines and columns count from 1. */
export type EditorProblem = { message: string; line: number; column: number; severity?: "error" | "warning" };
type CodeEditorProps = {
  label: string;
  value: string;
  language?: "json" | "yaml";
  onChange?: (value: string) => void;
  problems?: readonly EditorProblem[];
};

const MOST_HANG = 16;
const FIRST_PARSE_MS = 10;
const fromProps = Annotation.define<boolean>();
const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent-text)" },
  { tag: tags.string, color: "var(--text)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--waiting)" },
  { tag: [tags.punctuation, tags.comment], color: "var(--text-faint)" },
]);

/** Enough of YAML to colour its keys and comments. */
const yaml = StreamLanguage.define({
  languageData: { commentTokens: { line: "#" } },
  token(stream) {
    if (stream.eatSpace()) return null;
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^[\w$-]+(?=:(\s|$))/)) return "propertyName";
    if (!stream.match(/^("([^"\\]|\\.)*"|[^\s,{[]+)/)) stream.next();
    return null;
  },
});

/** A wrapped line continues under its own indentation. */
const hangingIndent = EditorView.decorations.of(({ viewport, state: { doc } }) => {
  const marks = [];
  for (let number = doc.lineAt(viewport.from).number; number <= doc.lineAt(viewport.to).number; number++) {
    const { from, text } = doc.line(number);
    const style = `--hang: ${Math.min(MOST_HANG, text.search(/[^ ]|$/) + 2)}ch`;
    marks.push(Decoration.line({ attributes: { style } }).range(from));
  }
  return Decoration.set(marks);
});

const features = (language: CodeEditorProps["language"], readOnly: boolean) => [
  basicSetup,
  language === "yaml" ? yaml : json(),
  readOnly ? [] : lintGutter(),
  syntaxHighlighting(colours),
  EditorView.lineWrapping,
  hangingIndent,
  EditorState.readOnly.of(readOnly),
];

/** The first editor is far slower to make than the next, so one is made as this module loads, ahead of any click. */
function rehearse() {
  const parent = Object.assign(document.createElement("div"), { className: "code-editor code-rehearsal" });
  const doc = JSON.stringify(Array(12).fill({ text: "words", number: 1 }), null, 2);
  const view = new EditorView({ parent: document.body.appendChild(parent), doc, extensions: features("json", false) });
  requestAnimationFrame(() => {
    view.destroy();
    parent.remove();
  });
}
void document.fonts.load("1em JetBrains Mono", "a").then(rehearse, rehearse);

/** Read-only when it has no `onChange`. */
export function CodeEditor({ label, value, language = "json", onChange, problems }: CodeEditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const readOnly = !onChange;
  const currentValue = useEffectEvent(() => value);
  const onEdit = useEffectEvent((text: string) => onChange?.(text));

  useEffect(() => {
    const created = new EditorView({
      parent: parent.current ?? undefined,
      doc: currentValue(),
      extensions: [
        ...features(language, readOnly),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromProps))) onEdit(state.doc.toString());
        }),
      ],
    });
    // Left to itself, it would colour the end of a long file half a second later.
    forceParsing(created, created.state.doc.length, FIRST_PARSE_MS);
    setView(created);
    return () => created.destroy();
  }, [label, language, readOnly]);

  useEffect(() => {
    const shown = view?.state.doc.toString();
    if (shown === undefined || shown === value) return;
    view?.dispatch({ changes: difference(shown, value), annotations: fromProps.of(true) });
  }, [view, value]);

  useEffect(() => {
    view?.dispatch(setDiagnostics(view.state, problems?.map((problem) => locate(view.state.doc, problem)) ?? []));
  }, [view, problems]);

  return <div ref={parent} className="code-editor" />;
}

/** Replacing only what differs keeps the cursor and the scroll where they are. */
function difference(before: string, after: string) {
  const shortest = Math.min(before.length, after.length);
  let from = 0;
  let tail = 0;
  while (from < shortest && before[from] === after[from]) from++;
  while (from + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}

function locate(doc: Text, { line, column, message, severity = "error" }: EditorProblem): Diagnostic {
  const { from, to } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return { from: Math.min(from + Math.max(column - 1, 0), to), to, message, severity };
}
