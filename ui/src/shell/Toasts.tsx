import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { IconButton } from "../components/Button";
import { type Tone, ToneIcon } from "../components/Status";
import { sentence } from "../components/words";
import { createStore, useStore } from "../state/store";

type Toast = { message: string; tone: Tone };

const VISIBLE_MS = 4000;
const toasts = createStore<Toast[]>([]);

/** A refusal stays until it is dismissed. */
export function toast(message: string, tone: Tone = "ok") {
  const added = { message, tone };
  toasts.set((all) => [...all.filter((other) => other.message !== message).slice(-3), added]);
  if (tone !== "refused") setTimeout(() => dismiss(added), VISIBLE_MS);
}

export function toastError(error: { message: string }) {
  toast(sentence(error.message), "refused");
}

function dismiss(gone: Toast) {
  toasts.set((all) => all.filter((other) => other !== gone));
}

export function Toasts() {
  const all = useStore(toasts);
  const stack = useRef<HTMLDivElement>(null);
  // Showing it again lifts it above a dialog that has opened since.
  useEffect(() => {
    if (all.length > 0 && document.querySelector("dialog[open]")) stack.current?.togglePopover(false);
    stack.current?.togglePopover(true);
  }, [all]);
  return (
    <div ref={stack} className="toasts" role="status" popover="manual">
      {all.map((shown) => (
        <div key={shown.message} className="toast overlay" data-tone={shown.tone}>
          <ToneIcon tone={shown.tone} />
          <span className="grow">{shown.message}</span>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(shown)} />
        </div>
      ))}
    </div>
  );
}
