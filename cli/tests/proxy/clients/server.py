"""A server of the official Python SDK, whose tool reports progress and asks a question."""

import sys
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel, Field

server = MCPServer("depot")


class Answer(BaseModel):
    sure: bool


async def confirm(context: Context) -> Elicit[Answer]:
    await context.report_progress(0.5)
    return Elicit("Ship it?", Answer)


@server.tool()
def ship(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
    answer: Annotated[Answer, Resolve(confirm)],
) -> str:
    return f"shipped to {region}" if answer.sure else "kept"


@server.tool()
def wipe() -> str:
    return "wiped"


if sys.argv[1:] == ["http"]:
    server.run("streamable-http", port=0)
else:
    server.run()
