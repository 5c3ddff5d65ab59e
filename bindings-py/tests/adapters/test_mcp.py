import asyncio

import pytest
from mcp import Client
from mcp.server import MCPServer
from mcp_scenarios import ACTIONS, McpScenarios
from remote_scenarios import AUDIENCE
from scenarios import pay, spent

import mandat.mcp


class TestMcp(McpScenarios):
    page = "mcp-python.md"
    guard = staticmethod(mandat.mcp.guard)

    def new_server(self):
        return MCPServer("bank", log_level=None)

    def app(self, server):
        return server.streamable_http_app()

    def client(self, world):
        sign = vars(world).setdefault("sign", mandat.mcp.Sign(AUDIENCE, ACTIONS))
        return Client(self.server(world), mode=self.mode, middleware=[sign])

    async def call(self, world, step):
        result = await self.use(self.client(world), lambda it: it.call_tool(step.tool, step.args))
        return result.content[0].text

    async def offered(self, world):
        async with self.client(world) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    def test_a_client_with_a_handshake_is_guarded_alike(self, world):
        self.mode, mandate = "legacy", world.issue()
        run = asyncio.run(self.run(world, mandate, [pay(30)], [pay(71)]))
        assert run.offered == {"pay", "fail", "hang"}
        assert (world.ran, spent(mandate), world.reasons()) == ([30], 30, ["BUDGET_EXCEEDED"])

    def test_release_on_cannot_name_what_the_guard_never_sees(self, world):
        world.options["pay"] |= {"release_on": KeyError}
        with pytest.raises(TypeError, match="release_on"):
            self.start(world)
