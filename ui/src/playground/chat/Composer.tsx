import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, useRef } from "react";
import { type StudioError, useAction } from "../../api";
import { Button, ErrorNote, TextArea } from "../../components";
import { toast, toastError, useDraft, useShortcut } from "../../shell";

export const useMessageDraft = () => useDraft("playground:message", "");

type ComposerProps = {
  placeholder: string;
  suggestions: readonly string[];
  /** The run that Stop would end. */
  runningId?: string;
  /** That run may belong to another process, which this one cannot stop. */
  isElsewhere: boolean;
  isStarting: boolean;
  error: Pick<StudioError, "message"> | null;
  /** Resolves true once the run has started. */
  onSend: (message: string) => Promise<boolean>;
  onCancelStart: () => void;
};

export function Composer(props: ComposerProps) {
  const { placeholder, suggestions, runningId, isElsewhere, isStarting, error, onSend, onCancelStart } = props;
  const [message, setMessage] = useMessageDraft();
  const field = useRef<HTMLTextAreaElement>(null);
  const stopping = useAction("stop_run", { onError: toastError });
  const isBusy = isStarting || runningId !== undefined;

  const send = async (text: string) => {
    if (isBusy || !text.trim()) return;
    field.current?.focus();
    // Whatever was typed while it started is the next message.
    if (await onSend(text)) setMessage((typed) => (typed.startsWith(text) ? typed.slice(text.length) : typed));
    else setMessage((typed) => typed || text);
  };
  const stop = () => {
    if (runningId) stopping.mutate({ id: runningId });
    else onCancelStart();
    if (isElsewhere) toast("A run that another process started has to be stopped there.");
    field.current?.focus();
  };
  const sendOnEnter = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    void send(message);
  };
  useShortcut({ label: "Send the message", shortcut: "run", run: () => send(message), enabled: !isBusy });
  useShortcut({ label: "Stop the run", shortcut: "stop", run: stop, enabled: isBusy });

  return (
    <div className="composer">
      <ErrorNote error={error} title="The message was not sent" />
      {suggestions.length > 0 && (
        <div className="composer-suggestions">
          {suggestions.map((suggestion) => (
            <button key={suggestion} type="button" disabled={isBusy} onClick={() => send(suggestion)}>
              {suggestion}
            </button>
          ))}
        </div>
      )}
      <div className="composer-box">
        <TextArea
          ref={field}
          aria-label="Message"
          placeholder={placeholder}
          rows={Math.min(8, Math.max(2, message.split("\n").length))}
          value={message}
          onChange={setMessage}
          onKeyDown={sendOnEnter}
        />
        {isBusy ? (
          <Button key="stop" icon={Square} shortcut="stop" onClick={stop}>
            Stop
          </Button>
        ) : (
          <Button
            variant="primary"
            icon={ArrowUp}
            shortcut="run"
            disabled={!message.trim()}
            onClick={() => send(message)}
          >
            Send
          </Button>
        )}
      </div>
    </div>
  );
}
