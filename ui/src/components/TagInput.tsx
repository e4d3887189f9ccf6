import { X } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import { useFieldControl } from "./Field";

type TagInputProps = {
  value: readonly string[];
  onChange: (tags: string[]) => void;
  suggestions?: readonly string[];
  placeholder?: string;
};

/** Enter, a comma or leaving the field adds what was typed. */
export function TagInput({ value, onChange, suggestions = [], placeholder }: TagInputProps) {
  const [text, setText] = useState("");
  const listId = useId();
  const add = () => {
    const typed = text
      .split(",")
      .map((tag) => tag.trim())
      .filter(Boolean);
    if (typed.length > 0) onChange([...new Set([...value, ...typed])]);
    setText("");
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter" || event.key === ",") {
      event.preventDefault();
      add();
    } else if (event.key === "Backspace" && text === "") {
      onChange(value.slice(0, -1));
    }
  };
  return (
    <div className="input tags">
      {[...new Set(value)].map((tag) => (
        <span key={tag} className="tag">
          <span className="truncate">{tag}</span>
          <button type="button" aria-label={`Remove ${tag}`} onClick={() => onChange(value.filter((t) => t !== tag))}>
            <X />
          </button>
        </span>
      ))}
      <input
        {...useFieldControl()}
        list={listId}
        value={text}
        placeholder={placeholder}
        spellCheck={false}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
        onBlur={add}
      />
      <datalist id={listId}>
        {suggestions.map((tag) => !value.includes(tag) && <option key={tag} value={tag} />)}
      </datalist>
    </div>
  );
}
