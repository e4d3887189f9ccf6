import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export function writeAgent(app, name, members) {
  const text = JSON.stringify({ arohaProtocolVersion: "1.0", name, capabilities: [], ...members });
  return app.call("save_agent", { name, text });
}

export async function say(app, message) {
  await app.fill({ role: "textbox", name: "Message" }, message);
  await app.click({ role: "button", name: "Send", within: { css: ".composer-box" } });
}

/** An OpenAI-compatible server on loopback, until `t` ends. `reply(request, write, call)` streams each answer. */
export async function serveModel(t, reply) {
  const server = createServer(async (request, response) => {
    if (request.method === "GET") {
      return response.writeHead(200, { "content-type": "application/json" }).end('{"data": [{"id": "mock"}]}');
    }
    const body = await json(request);
    const send = (delta, finish_reason = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    let calls = 0;
    const call = (name, values) => {
      const made = { id: `call_${calls}`, type: "function", function: { name, arguments: JSON.stringify(values) } };
      send({ tool_calls: [{ index: calls++, ...made }] });
    };
    await reply(body, (content) => send({ content }), call);
    send({}, calls > 0 ? "tool_calls" : "stop");
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/v1`;
}
