/** `mandat/mcp`: a gate in an MCP server, and a client that signs its calls. */

export { type SigningClient, type SigningOptions, signCalls } from "./mcp-client.js";
export { type ServerGuardOptions, serverGuard } from "./mcp-server.js";
export { type RemoteAttempt, RemoteDenied } from "./remote-call.js";
