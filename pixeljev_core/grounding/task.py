"""An instruction about a screen."""

from pydantic import InstanceOf

from pixeljev_core.contract import Frozen, Instruction, Method, schema_sha256
from pixeljev_core.io.images import Picture
from pixeljev_core.screen.table import Row, Screen


class GroundingTask(Frozen):
    screen: InstanceOf[Screen]
    instruction: Instruction
    method: Method = "auto"

    @property
    def picture(self) -> Picture | None:
        return self.screen.picture

    @property
    def candidates(self) -> list[Row]:
        """In the order of the scores."""
        return self.screen.available

    @property
    def ids(self) -> list[str | int]:
        """In the caller's order."""
        available = {id(row) for row in self.screen.available}
        return [row.id for row in self.screen.rows if id(row) in available]

    @property
    def schema_sha256(self) -> str:
        rows = self.candidates
        return schema_sha256(self.instruction, rows, [row.pixel_box or row.box for row in rows])
