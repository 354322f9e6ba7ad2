"""PixelJev for LangChain and LangGraph. Needs the `langchain` extra."""

from pixeljev_integrations.langchain.decisions import PixelJevDecisionModel
from pixeljev_integrations.langchain.tools import PixelJevSelectTool, PixelJevTool

__all__ = ["PixelJevDecisionModel", "PixelJevSelectTool", "PixelJevTool"]
