import { memo, useEffect, useState } from "react";
import { Markdown } from "../../components";

/** A reply shorter than this is parsed whole. */
const PIECE_LENGTH = 1000;
/** A piece that has grown past this is plain text until it is complete. */
const LONGEST_REPARSED = 4000;
const PARSED_AT_FIRST = 4;

/**
 * Markdown in pieces, so that only the last is parsed again as the text grows. When many come at once they are
 * parsed one at a time, and are plain text until their turn.
 */
export const Reply = memo(function Reply({ text, isStreaming }: { text: string; isStreaming?: boolean }) {
  const pieces = split(text);
  const [parsed, setParsed] = useState(PARSED_AT_FIRST);
  // One ahead, so that a stream's next piece never shows as plain text.
  const isBehind = parsed <= pieces.length;
  useEffect(() => {
    const frame = isBehind ? requestAnimationFrame(() => setParsed(parsed + 1)) : 0;
    return () => cancelAnimationFrame(frame);
  }, [isBehind, parsed]);
  return (
    <div className="chat-reply">
      {pieces.map(({ offset, piece }, index) =>
        index >= parsed || (isStreaming && index === pieces.length - 1 && piece.length > LONGEST_REPARSED) ? (
          <p key={offset}>{piece.trimStart()}</p>
        ) : (
          <Piece key={offset} text={piece} />
        ),
      )}
    </div>
  );
});

const Piece = memo(Markdown);

/** Cuts only before a top-level block, and never inside a code fence or a list. */
function split(text: string) {
  const pieces = [];
  let offset = 0;
  let fence: string | undefined;
  for (const { 1: marks, index } of text.matchAll(/^ {0,3}(`{3,}|~{3,})|\n\n(?=[^\s\d*+-])/gm)) {
    if (marks) {
      if (!fence) fence = marks;
      else if (marks.startsWith(fence)) fence = undefined;
    } else if (!fence && index - offset >= PIECE_LENGTH) {
      pieces.push({ offset, piece: text.slice(offset, index) });
      offset = index;
    }
  }
  return [...pieces, { offset, piece: text.slice(offset) }];
}
