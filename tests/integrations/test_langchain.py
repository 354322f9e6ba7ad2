import base64
import json
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.decisions import Box, Choice, Noul, Score
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests
from PIL import Image
from pixeljev_integrations.langchain import PixelJevDecisionModel, PixelJevSelectTool, PixelJevTool

from pixeljev_core import InvalidRequest, Selection
from tests.pictures import encoded, noise


class Shared:
    @pytest.fixture(autouse=True)
    def _use(self, engine):
        self.engine = engine

    @property
    def tool_constructor_params(self):
        return {"engine": self.engine}


class Deciding(Shared):
    tool_constructor = PixelJevTool
    tool_invoke_params_example = {
        "instruction": "a fruit",
        "candidates": ["apple", "car"],
        "method": "match",
    }


class Selecting(Shared):
    tool_constructor = PixelJevSelectTool
    tool_invoke_params_example = {"instruction": "Save", "snapshot": '- button "Save" [ref=e1]'}


class TestDecideUnit(Deciding, ToolsUnitTests):
    pass


class TestDecide(Deciding, ToolsIntegrationTests):
    pass


class TestSelectUnit(Selecting, ToolsUnitTests):
    pass


class TestSelect(Selecting, ToolsIntegrationTests):
    pass


def block(data):
    return {"type": "image", "base64": base64.b64encode(data).decode(), "mime_type": "image/png"}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        assert "messages" not in tools[0].tool_call_schema.model_json_schema()["properties"]
        return self


async def test_an_agent_points_at_the_latest_image(engine, invoices):
    arguments = {"image": "latest", "instruction": "Click Reports", "elements": invoices.boxes}
    call = AIMessage("", tool_calls=[{"name": "select_element", "args": arguments, "id": "1"}])
    agent = create_agent(
        Scripted(messages=iter([call, "Done"])), [PixelJevSelectTool(engine=engine)]
    )
    url = f"data:image/png;base64,{block(Path(invoices.image).read_bytes())['base64']}"
    messages = [
        HumanMessage([block(encoded(noise(0)))]),
        HumanMessage([{"type": "image_url", "image_url": {"url": url}}]),
    ]
    reply = (await agent.ainvoke({"messages": messages}))["messages"][-2]
    assert isinstance(reply.artifact, Selection)
    assert reply.artifact.element.id == json.loads(reply.content)["element"]["id"] == "e3"


def test_mistakes_go_back_to_the_model_and_hosts_are_closed(engine, site):
    tool, question = PixelJevTool(engine=engine), {"instruction": "?", "candidates": ["a", "b"]}
    assert "not permitted" in tool.invoke(question | {"image": f"{site.url}/secret"})
    assert "holds no image" in tool.invoke(question | {"image": "latest"})
    assert "candidates" in tool.invoke({"instruction": "?"})


async def test_the_decision_model_sees_images_in_the_state(engine):
    model = PixelJevDecisionModel(engine=engine)
    questions = {
        "red": Noul(instructions="Is the image red?"),
        "blue": Noul(instructions="Is the image blue?"),
        "dark": Score(instructions="What colour is it?", criteria=["green", "yellow", "red"]),
        "colour": Choice(instructions="What colour is it?", criteria={"red": None, "blue": None}),
    }
    state = HumanMessage([block(encoded(Image.new("RGB", (64, 64), "red")))])
    response = await model.ainvoke({"state": state, "questions": questions})
    assert response.nouls["red"].noul > 0.5 > response.nouls["blue"].noul
    assert response.scores["dark"].score > 1.5
    assert response.choices["colour"].choice == "red"
    with pytest.raises(InvalidRequest, match="box"):
        model.invoke({"state": state, "questions": {"where": Box(instructions="the dot")}})


def test_files_can_be_kept_to_listed_folders(engine, invoices, tmp_path, monkeypatch):
    call = {"image": invoices.image, "instruction": "Reports", "elements": invoices.boxes}
    inside = PixelJevSelectTool(engine=engine, allow_folders=[Path(invoices.image).parent])
    assert json.loads(inside.invoke(call))["choice"] == "e3"
    monkeypatch.setenv("PIXELJEV_ALLOW_FOLDERS", str(tmp_path))
    assert "outside the folders" in PixelJevSelectTool(engine=engine).invoke(call)
