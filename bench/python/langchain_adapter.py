"""One call through a graph that has nothing but a `ToolNode`."""

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from mandat.langchain import Guard


def echo(text: str) -> str:
    """Takes a text."""
    return "ok"


def pairs(ledger, mandate):
    def caller(node):
        graph = StateGraph(MessagesState).add_node(node).add_edge(START, "tools").compile()

        def call(text):
            asked = AIMessage("", tool_calls=[{"name": "echo", "args": {"text": text}, "id": "1"}])
            with mandate:
                graph.invoke({"messages": [asked]})

        return call

    return [("LangGraph", caller(ToolNode([echo])), caller(Guard(ledger).tool_node([echo])))]
