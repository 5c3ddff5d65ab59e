"""Does one job of clients.test.js with the official Python client, and prints what it got."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult


async def main(command, server, token, mode, calls):
    progress = []

    async def note(done, _total, _message):
        progress.append(done)

    async def agree(_context, _question):
        return ElicitResult(action="accept", content={"sure": True})

    headers = {"authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        if isinstance(server, str):
            transport = streamable_http_client(server, http_client=http)
        else:
            transport = StdioServerParameters(command=command, args=server)
        async with Client(transport, mode=mode, elicitation_callback=agree) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            results = [await client.call_tool(*call, progress_callback=note) for call in calls]
            revision = client.protocol_version
    results = [result.model_dump(mode="json", by_alias=True) for result in results]
    got = {"revision": revision, "tools": tools, "results": results, "progress": progress}
    print(json.dumps(got))


asyncio.run(main(**json.loads(sys.argv[1])))
