import "./Copy.css";
import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "./Button";

const CONFIRM_MS = 1500;

function useCopy(text: string) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), CONFIRM_MS);
  };
  return { copy, Icon: copied ? Check : Copy };
}

/** An icon alone, or a full button when it has `children`. */
export function CopyButton({ text, label = "Copy", children }: { text: string; label?: string; children?: string }) {
  const { copy, Icon } = useCopy(text);
  return children ? (
    <Button icon={Icon} command={children} onClick={copy}>
      {children}
    </Button>
  ) : (
    <IconButton icon={Icon} label={label} onClick={copy} />
  );
}

export function shorten(id: string, length = 26): string {
  const tail = Math.floor(length / 4);
  return id.length <= length ? id : `${id.slice(0, length - tail - 1)}…${id.slice(-tail)}`;
}

export function Id({ value, length }: { value: string; length?: number }) {
  const { copy, Icon } = useCopy(value);
  return (
    <button type="button" className="id mono" title={value} aria-description={`Copy ${value}`} onClick={copy}>
      <span className="truncate">{shorten(value, length)}</span>
      <Icon />
    </button>
  );
}

export function CodeBlock({ text, maxHeight = 360 }: { text: string; maxHeight?: number }) {
  return (
    <div className="code-block">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0} style={{ maxHeight }}>
        {text}
      </pre>
      <CopyButton text={text} />
    </div>
  );
}
