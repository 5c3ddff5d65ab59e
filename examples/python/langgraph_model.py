"""Stands in for a language model in LangChain, so that an example needs no API key."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class ScriptedModel(BaseChatModel):
    """Asks for its calls one after the other, whatever it is told."""

    calls: list[tuple[str, dict[str, Any]]]

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> "ScriptedModel":
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        turn = sum(isinstance(each, AIMessage) and each.name == self.name for each in messages)
        asked = [
            {"name": tool, "args": args, "id": f"{self.name}_{turn}"}
            for tool, args in self.calls[turn : turn + 1]
        ]
        answer = AIMessage("" if asked else "Done.", name=self.name, tool_calls=asked)
        return ChatResult(generations=[ChatGeneration(message=answer)])
