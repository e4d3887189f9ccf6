import { Channel, invoke } from "@tauri-apps/api/core";
import { useEffect, useEffectEvent } from "react";
import type { Notice } from "./bindings";

const listeners = new Set<(notices: Notice[]) => void>();
let subscribed = false;

/** Calls `handler` with each batch of notices. The whole window shares one channel. */
export function useNotices(handler: (notices: Notice[]) => void) {
  const onNotices = useEffectEvent(handler);
  useEffect(() => listenToNotices((notices) => onNotices(notices)), []);
}

/** For state that outlives its screen. Returns the function that stops listening. */
export function listenToNotices(listener: (notices: Notice[]) => void): () => void {
  listeners.add(listener);
  if (!subscribed) void invoke("subscribe", { channel: new Channel<Notice[]>(broadcast) });
  subscribed = true;
  return () => void listeners.delete(listener);
}

function broadcast(notices: Notice[]) {
  for (const listener of listeners) listener(notices);
}
