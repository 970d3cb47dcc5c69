import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { getConstants } from "../../constants";
import type { ChatLine } from "../../generated/types";

/** `onSend` returns true if the line was sent. Without it, the chat is read-only. */
export function Chat({ lines, onSend }: { lines: ChatLine[]; onSend?: (text: string) => boolean }) {
  const [text, setText] = useState("");
  const log = useRef<HTMLDivElement>(null);
  const newest = lines[lines.length - 1]?.number;
  useLayoutEffect(() => {
    if (newest) log.current?.scrollTo(0, log.current.scrollHeight);
  }, [newest]);
  const handleSubmit = (event: Event) => {
    event.preventDefault();
    if (text.trim() && onSend?.(text)) setText("");
  };
  return (
    <div class="chat">
      <h2>Chat</h2>
      <div class="chat-log" role="log" ref={log}>
        {lines.length === 0 && <p class="hint">Nothing said yet.</p>}
        {lines.map((line) => (
          <p key={line.number}>
            <bdi>{line.name}</bdi> {line.text}
          </p>
        ))}
      </div>
      {onSend && (
        <form class="joined" onSubmit={handleSubmit}>
          <input
            type="text"
            aria-label="Chat message"
            placeholder="Say something"
            autocomplete="off"
            maxLength={getConstants().chat_chars_max}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
            onKeyDown={(event) => event.code === "Escape" && event.currentTarget.blur()}
          />
          <button type="submit">Send</button>
        </form>
      )}
    </div>
  );
}
