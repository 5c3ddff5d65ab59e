import asyncio

import pytest
from fastmcp import Client, FastMCP
from fastmcp.server.middleware.caching import ResponseCachingMiddleware
from mcp_scenarios import ACTIONS, McpScenarios
from remote_scenarios import AUDIENCE
from scenarios import Step, pay, spent

import mandat.fastmcp


class TestFastMcp(McpScenarios):
    page = "fastmcp.md"
    guard = staticmethod(mandat.fastmcp.guard)

    def new_server(self):
        return FastMCP("bank")

    def app(self, server):
        return server.http_app()

    def client(self, world):
        if "signed" not in vars(world):
            client = Client(self.server(world), mode=self.mode)
            world.signed = mandat.fastmcp.sign(client, AUDIENCE, ACTIONS)
        return world.signed.new()

    async def call(self, world, step):
        client = self.client(world)
        result = await self.use(client, lambda it: it.call_tool_mcp(step.tool, step.args))
        return result.content[0].text

    async def offered(self, world):
        async with self.client(world) as client:
            return {tool.name for tool in await client.list_tools()}

    def test_a_client_with_a_handshake_is_guarded_alike(self, world):
        self.mode, mandate = "legacy", world.issue()
        run = asyncio.run(self.run(world, mandate, [pay(30)], [pay(71)]))
        assert run.offered == {"pay", "fail", "hang"}
        assert (world.ran, spent(mandate), world.reasons()) == ([30], 30, ["BUDGET_EXCEEDED"])

    def test_release_on_sees_the_tools_own_exception(self, world):
        world.options["fail"] = world.options["fail"] | {"release_on": RuntimeError}
        asyncio.run(self.run(world, world.issue(), [Step("fail", {"euros": 30})]))
        assert (world.ran, world.unsettled()) == ([30], [])

    @pytest.mark.parametrize("guarded", ["parent", "child"])
    def test_a_mounted_server_is_guarded(self, world, guarded):
        servers = {"parent": FastMCP("parent"), "child": FastMCP("child", tools=world.tools)}
        servers["parent"].mount(servers["child"])
        self.guard(servers[guarded], world.ledger, world.options)
        world.server = servers["parent"]
        asyncio.run(self.run(world, world.issue(), [pay(30)], [pay(71)], [Step("wipe", {})]))
        assert world.ran == [30]

    def test_no_cache_answers_a_call_that_is_denied(self, world):
        world.server = FastMCP("bank", tools=world.tools, middleware=[ResponseCachingMiddleware()])
        self.guard(world.server, world.ledger, world.options)
        asyncio.run(self.run(world, world.issue(), [pay(30)]))
        assert self.denial(world, pay(30)).code == "not_authorized"

    def test_a_client_that_is_connected_cannot_start_to_sign(self):
        async def main():
            async with Client(FastMCP("bank")) as client:
                with pytest.raises(ValueError, match="before it connects"):
                    mandat.fastmcp.sign(client, AUDIENCE)

        asyncio.run(main())
