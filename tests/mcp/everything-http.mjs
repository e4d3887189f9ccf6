// Runs the reference server over HTTP on a free loopback port. By itself it listens on every interface.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => {
    process.stdout.write(`${JSON.stringify({ url: `http://127.0.0.1:${this.address().port}/mcp` })}\n`);
  });
};
console.log = console.error = () => {};
await import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");
