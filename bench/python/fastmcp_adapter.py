"""One call from a FastMCP client to its server, in one process: signing and the guard."""

import os

from adapters import Call

# Before FastMCP is imported, so that it does not call home.
os.environ.update(FASTMCP_CHECK_FOR_UPDATES="off")

from fastmcp import Client, FastMCP

import mandat
import mandat.fastmcp


async def echo(text: str) -> str:
    return "ok"


async def pairs(ledger: mandat.Ledger, mandate: mandat.Mandate) -> list[tuple[str, Call, Call]]:
    async def caller(is_guarded: bool) -> Call:
        server = FastMCP("bench", tools=[echo])
        client = Client(server)
        if is_guarded:
            mandat.fastmcp.guard(server, ledger)
            mandat.fastmcp.sign(client, ledger.audience)
        # It stays connected until the benchmark's loop ends.
        await client.__aenter__()

        async def call(text: str) -> None:
            with mandate:
                await client.call_tool("echo", {"text": text})

        return call

    return [("FastMCP, client and server", await caller(False), await caller(True))]
