import "./Markdown.css";
import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { CopyButton } from "./Copy";

// Agents write this text. An image would leak data by loading, and a link would replace the window.
const inert: Components = {
  img: ({ alt }) => <span className="muted">[image{alt ? `: ${alt}` : ""}]</span>,
  a: ({ href, children }) => (
    <span className="markdown-link" title={href}>
      {children}
      {href && <CopyButton text={href} label={`Copy ${href}`} />}
    </span>
  ),
};

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={inert}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
