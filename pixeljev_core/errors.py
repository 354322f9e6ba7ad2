"""The errors that callers can catch."""

from pydantic import ValidationError


class PixelJevError(Exception):
    """Something kept PixelJev from deciding, such as a model that would not load."""


class InvalidRequest(PixelJevError, ValueError):
    """The request is at fault. The message names the field and how to mend it."""


def explain(error: ValidationError) -> InvalidRequest:
    """Pydantic's findings as one message, which never repeats the input."""
    findings = []
    for finding in error.errors(include_input=False)[:3]:
        field = ".".join(str(part)[:40] for part in finding["loc"])
        message = finding["msg"].removeprefix("Value error, ")
        findings.append(f"{field}: {message}" if field else message)
    return InvalidRequest("; ".join(findings))
