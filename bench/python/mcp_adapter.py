"""One call from an MCP SDK client to its server, in one process: signing and the guard."""

from adapters import Call
from mcp import Client
from mcp.server import MCPServer

import mandat
import mandat.mcp


async def echo(text: str) -> str:
    return "ok"


def pairs(ledger: mandat.Ledger, mandate: mandat.Mandate) -> list[tuple[str, Call, Call]]:
    def caller(is_guarded: bool) -> Call:
        server = MCPServer("bench", log_level=None)
        server.add_tool(echo)
        if is_guarded:
            mandat.mcp.guard(server, ledger)
        middleware = [mandat.mcp.Sign(ledger.audience)] if is_guarded else []

        async def call(text: str) -> None:
            # With the revision given and no output to validate, the call is the only request.
            options = {"mode": "2026-07-28", "validate_tool_results": False}
            async with Client(server, middleware=middleware, **options) as client:
                with mandate:
                    await client.call_tool("echo", {"text": text})

        return call

    return [("MCP, client and server", caller(False), caller(True))]
