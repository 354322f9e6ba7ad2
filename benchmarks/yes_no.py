"""Checks Jev's yes/no and score answers on real photos: python -m benchmarks.yes_no FOLDER

FOLDER holds Oxford-IIIT Pet class folders, in which the names of cats' files start with a capital.
"""

import random
import sys
from pathlib import Path

from pixeljev_integrations import jev
from pixeljev_integrations.jev.questions import Noul, Question, Score

from pixeljev_core import Engine
from pixeljev_core.io.datasets import images_under
from pixeljev_core.io.images import load_image

PHOTOS = 16
QUESTIONS: dict[str, Question] = {
    "cat": Noul(type="noul", instructions="Is this a cat?"),
    "dog": Noul(type="noul", instructions="Is this a dog?"),
    "count": Score(type="score", instructions="How many cats are there?", criteria=["0", "1", "2"]),
}

if __name__ == "__main__":
    engine, yes_no, scores = Engine(), 0, 0
    for path in random.Random(0).sample(list(images_under(Path(sys.argv[1]))), PHOTOS):
        is_cat = path.name[0].isupper()
        answers = jev.answer(engine, "<photo>", QUESTIONS, {"<photo>": load_image(path)})
        yes_no += ((answers["cat"]["noul"] > 0.5) == is_cat) + (
            (answers["dog"]["noul"] > 0.5) != is_cat
        )
        scores += round(answers["count"]["score"]) == is_cat
    print(f"yes/no: {yes_no} of {2 * PHOTOS} right; score: {scores} of {PHOTOS} right")
