"""A LangGraph graph that branches on the chosen id, and asks a person when PixelJev is unsure."""

from importlib.resources import files
from typing import NotRequired, TypedDict

from langgraph.graph import START, StateGraph
from pixeljev_integrations.langchain import PixelJevSelectTool

from pixeljev_core import Decision

DEMO = files("pixeljev_integrations.cli") / "demo"
PAGES = {"e1": "invoices", "e2": "customers", "e3": "reports", "e4": "settings"}

select = PixelJevSelectTool()


class State(TypedDict):
    wish: str
    decision: NotRequired[Decision]
    outcome: NotRequired[str]


def look(state: State) -> dict[str, Decision]:
    arguments = {
        "image": str(DEMO / "invoices.png"),
        "snapshot": str(DEMO / "invoices.json"),
        "instruction": state["wish"],
    }
    # Called with a tool call and not bare arguments, a tool also gives its typed artifact.
    message = select.invoke(
        {"type": "tool_call", "id": "1", "name": select.name, "args": arguments}
    )
    return {"decision": message.artifact}


def route(state: State) -> str:
    decision = state["decision"]
    if decision.status != "confident":
        return "ask"
    return "open_page" if decision.choice in PAGES else "press"


def open_page(state: State) -> dict[str, str]:
    return {"outcome": f"open {PAGES[str(state['decision'].choice)]}"}


def press(state: State) -> dict[str, str]:
    return {"outcome": f"press {state['decision'].choice}"}


def ask(state: State) -> dict[str, str]:
    return {"outcome": f"ask a person, as {state['decision'].reason}"}


builder = StateGraph(State).add_node(look).add_node(open_page).add_node(press).add_node(ask)
graph = builder.add_edge(START, "look").add_conditional_edges("look", route).compile()

for wish in ("Go to Reports", "Edit invoice 1042", "Click Delete"):
    print(f"{wish}: {graph.invoke(State(wish=wish))['outcome']}")
