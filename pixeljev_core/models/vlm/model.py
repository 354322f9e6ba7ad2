"""A backbone made ready to answer: it reads the letters' log-probabilities at the first token."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.vlm.backbone import Backbone
from pixeljev_core.models.vlm.families import GENERIC
from pixeljev_core.models.vlm.passes import LlamaPrefix, OnePass, Plain, SharedPrefix
from pixeljev_core.models.vlm.question import Question
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels.layers import pack

LogProbabilities = NDArray[np.float32]


class VisionLanguageModel(Backbone):
    def __init__(self, source: Checkpoint, hardware: Hardware, adapter: Path | None = None) -> None:
        super().__init__(source, hardware)
        self.revisions = {source.name: source.revision}
        if adapter:
            from peft import PeftModel

            weights = (adapter / "adapter_model.safetensors").read_bytes()
            self.revisions["adapter"] = hashlib.sha256(weights).hexdigest()[:12]
            self.model = PeftModel.from_pretrained(self.model, adapter).merge_and_unload()
        self.ask: Plain | OnePass | SharedPrefix = Plain(self)
        if self.family is not GENERIC:
            pack(self.model)
            is_llama = self.model.get_decoder().config.model_type == "llama"
            shared = LlamaPrefix if is_llama else SharedPrefix
            self.ask = OnePass(self) if self.device.type == "cuda" else shared(self)

    @torch.inference_mode()
    def read(self, questions: Sequence[Question]) -> list[LogProbabilities]:
        """For each question, its letters' log-probabilities over the whole vocabulary."""
        by_picture = defaultdict(list)
        for index, question in enumerate(questions):
            by_picture[question.picture and question.picture.sha256].append(index)
        answers = {}
        for indices in by_picture.values():
            prompts = [self.write(questions[index]) for index in indices]
            rows = self.ask(questions[indices[0]].picture, prompts)
            for index, logits in zip(indices, rows, strict=True):
                slots = self.prompter.slots[: len(questions[index].options)]
                answers[index] = logits.float().log_softmax(-1)[slots].cpu().numpy()
        return [answers[index] for index in range(len(questions))]

    @torch.inference_mode()
    def generate(self, question: Question) -> str:
        """An ordinary greedy reply: the baseline that the readout is compared with."""
        inputs = self.inputs(question.picture, self.write(question))
        tokens = self.model.generate(
            **inputs.to(self.device, self.model.dtype), max_new_tokens=128, do_sample=False
        )
        reply = tokens[0, inputs["input_ids"].shape[1] :]
        return str(self.processor.decode(reply, skip_special_tokens=True))
