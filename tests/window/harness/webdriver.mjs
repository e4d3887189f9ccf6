import { once } from "node:events";
import { createServer } from "node:net";
import { waitFor } from "./wait.mjs";

export const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts WebKitWebDriver and returns the function that sends it a command. */
export async function startDriver(desktop) {
  const port = await freePort();
  desktop.spawn("WebKitWebDriver", [`--port=${port}`], { TAURI_WEBVIEW_AUTOMATION: "true" });
  const send = async (method, path, body) => {
    const signal = AbortSignal.timeout(60_000);
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body), signal });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
    return value;
  };
  await waitFor("WebKitWebDriver", () => send("GET", "/status"));
  return send;
}
