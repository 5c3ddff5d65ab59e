"""One run of an OpenAI Agents agent, whose scripted model makes one call."""

import itertools

from adapters import Call
from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

import mandat
from mandat.openai_agents import guard


@function_tool
async def echo(text: str) -> str:
    return "ok"


def pairs(ledger: mandat.Ledger, mandate: mandat.Mandate) -> list[tuple[str, Call, Call]]:
    ids = map(str, itertools.count())

    def caller(agent: Agent[None]) -> Call:
        async def call(text: str) -> None:
            asked = function_call("echo", {"text": text}, call_id=next(ids))
            model = ScriptedModel([[asked], [assistant_message("done")]])
            with mandate:
                await Runner.run(agent, "Go", run_config=RunConfig(model, tracing_disabled=True))

        return call

    bare, guarded = (Agent[None]("bench", tools=[echo]) for _ in range(2))
    return [("OpenAI Agents, a run", caller(bare), caller(guard(guarded, ledger)))]
