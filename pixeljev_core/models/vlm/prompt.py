"""Writes a question with lettered options, and finds the token of each letter."""

import re
import string
from collections.abc import Sequence
from typing import Any

from pixeljev_core.errors import PixelJevError
from pixeljev_core.models.vlm.families import Family

VERSION = 1
LETTERS = string.ascii_uppercase + string.ascii_lowercase

OPENING = "Question:"
"""Up to here, every prompt about an image is the same."""

_QUESTION = "\x00"


class Prompter:
    def __init__(self, processor: Any, family: Family) -> None:
        self.tokenizer = processor.tokenizer
        self._frames = {
            with_image: _frame(processor, with_image) + family.answer_prefix
            for with_image in (True, False)
        }
        self.head = self._frames[True].partition(_QUESTION)[0] + OPENING
        controls = [token for token in self.tokenizer.get_added_vocab() if len(token.strip()) > 2]
        self._controls = re.compile("|".join(map(re.escape, controls)) or "(?!)")
        self.slots = self._find_slots()

    def write(self, instruction: str, options: Sequence[str], with_image: bool) -> str:
        lines = (
            f"{letter}. {' '.join(option.split()) or '[empty option]'}\n"
            for letter, option in zip(LETTERS, options, strict=False)
        )
        question = (
            f"{OPENING} {instruction.strip()}\nChoices:\n{''.join(lines)}Answer with the letter."
        )
        # A zero-width space keeps a control token that a user typed from being read as one.
        question = self._controls.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", question)
        return self._frames[with_image].replace(_QUESTION, question)

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _find_slots(self) -> list[int]:
        prompt = self.write("Which?", ["this", "that"], with_image=False)
        before = self.tokens(prompt)
        space = "" if prompt[-1].isspace() or prompt.endswith(">") else " "
        slots = []
        for letter in LETTERS:
            after = self.tokens(prompt + space + letter)
            if after[: len(before)] != before:
                raise PixelJevError(f"model: the letter {letter} merges with the prompt's end")
            if len(after) != len(before) + 1 or self.tokenizer.decode(after[-1]).strip() != letter:
                raise PixelJevError(f"model: the letter {letter} is not one reversible token")
            slots.append(after[-1])
        if len(set(slots)) < len(slots):
            raise PixelJevError("model: two letters share a token")
        return slots


def _frame(processor: Any, with_image: bool) -> str:
    if not processor.chat_template:
        raise PixelJevError("model: has no chat template; use an instruction-tuned checkpoint")
    content = [{"type": "image"}] if with_image else []
    content.append({"type": "text", "text": _QUESTION})
    options = (
        {"enable_thinking": False} if "enable_thinking" in str(processor.chat_template) else {}
    )
    messages = [{"role": "user", "content": content}]
    return str(processor.apply_chat_template(messages, add_generation_prompt=True, **options))
