"""One run of an ADK agent, whose scripted model makes one call."""

from collections.abc import AsyncGenerator

from adapters import Call
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai.types import GenerateContentResponseUsageMetadata, ModelContent, Part

import mandat
from mandat.adk import guard


async def echo(text: str) -> str:
    return "ok"


class Scripted(BaseLlm):
    text: str = ""

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        asked = Part.from_function_call(name="echo", args={"text": self.text})
        content = ModelContent("done" if llm_request.contents[1:] else asked)
        # With no usage, ADK logs a warning.
        usage = GenerateContentResponseUsageMetadata(prompt_token_count=1, candidates_token_count=1)
        yield LlmResponse(content=content, usage_metadata=usage)


def pairs(ledger: mandat.Ledger, mandate: mandat.Mandate) -> list[tuple[str, Call, Call]]:
    model = Scripted(model="scripted")

    def caller(agent: LlmAgent) -> Call:
        async def call(text: str) -> None:
            model.text = text
            with mandate:
                await InMemoryRunner(agent).run_debug("Go", quiet=True)

        return call

    bare, guarded = (LlmAgent(name="bench", model=model, tools=[echo]) for _ in range(2))
    return [("Google ADK, a run", caller(bare), caller(guard(guarded, ledger)))]
