import { useEffect, useState } from "preact/hooks";

type Message = { text: string; code?: string };
let show = (_: Message) => {};

export const toast = (text: string, code?: string) => show({ text, code });

export function Toast() {
  const [message, setMessage] = useState<Message | null>(null);
  show = setMessage;
  useEffect(() => {
    const timer = message ? setTimeout(() => setMessage(null), 6000) : undefined;
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <output class="toast" hidden={!message}>
      {message?.text} {message?.code && <code>{message.code}</code>}
    </output>
  );
}
