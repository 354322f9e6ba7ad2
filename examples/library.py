"""Asks two questions about a screenshot, and then finds a button on it."""

from importlib.resources import files

from pixeljev_core import Candidate, Engine, Request

demo = files("pixeljev_integrations.cli") / "demo"
screenshot = (demo / "invoices.png").read_bytes()
engine = Engine()

page = engine.decide(
    screenshot,
    "What does this page show?",
    {"invoices": "a table of invoices", "login": "a sign-in form", "error": "an error message"},
)
print("Page:", page.choice, page.status)

# A later question about the same image does not encode it again.
themes = [Candidate(id="light", description="white"), Candidate(id="dark", description="black")]
request = Request(
    image=screenshot, instruction="What colour is the table?", candidates=tuple(themes)
)
print("Theme:", engine.decide_many([request])[0].choice)

found = engine.select(screenshot, "Remind Blue Kite Travel", str(demo / "invoices.json"))
if found.element:
    print("Click:", found.element.id, found.element.point)
else:
    print("Not clicking:", found.reason)
