"""One call of a tool as a CrewAI agent has it. A kickoff's threads would drown the difference."""

import os

from adapters import Call

# Before CrewAI is imported, so that it does not call home.
os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_DISABLE_VERSION_CHECK="true")
os.environ.update(CREWAI_TRACING_ENABLED="false")

from crewai import Agent, BaseLLM
from crewai.tools import tool

import mandat
from mandat.crewai import guard


@tool
def echo(text: str) -> str:
    """Says ok."""
    return "ok"


class Unused(BaseLLM):
    def call(self, *arguments: object, **options: object) -> str:
        raise NotImplementedError


def pairs(ledger: mandat.Ledger, mandate: mandat.Mandate) -> list[tuple[str, Call, Call]]:
    def caller(agent: Agent) -> Call:
        with mandate:
            agent.create_agent_executor([echo])
        assert agent.agent_executor
        [given] = agent.agent_executor.original_tools

        def call(text: str) -> None:
            with mandate:
                given.run(text=text)

        return call

    model = Unused(model="unused")
    bare, guarded = (Agent(role="bench", goal="Echo", backstory="", llm=model) for _ in range(2))
    return [("CrewAI, a call", caller(bare), caller(guard(guarded, ledger)))]
