"""One run of a Pydantic AI agent, whose scripted model makes one call."""

import os

from adapters import Call

# Before Pydantic AI is imported, so that it does not call home.
os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1")

from pydantic_ai import Agent
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel
from pydantic_ai.usage import RequestUsage

import mandat
from mandat.pydantic_ai import Guard


async def echo(text: str) -> str:
    return "ok"


def pairs(ledger: mandat.Ledger, mandate: mandat.Mandate) -> list[tuple[str, Call, Call]]:
    def caller(*guards: Guard) -> Call:
        agent = Agent(tools=[echo], capabilities=guards)

        async def call(text: str) -> None:
            async def answer(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
                asked = ToolCallPart("echo", {"text": text})
                # With no usage, the model would count the words of the text.
                usage = RequestUsage(input_tokens=1)
                return ModelResponse([TextPart("done") if messages[1:] else asked], usage=usage)

            with mandate:
                await agent.run("Go", model=FunctionModel(answer))

        return call

    return [("Pydantic AI, a run", caller(), caller(Guard(ledger)))]
