"""A grounder that is wrong on purpose, for controls and for training examples."""

import random
from dataclasses import dataclass

from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import rescale


@dataclass(frozen=True)
class RandomGrounder:
    """Finds everything, anywhere. It measures nothing, so only its crops are evidence."""

    by_phrase: bool = True
    """If not, a picture has one place for all phrases, which takes one encode."""

    def ground(self, picture: Picture, phrase: str) -> Grounding:
        rng = random.Random(picture.hash + phrase * self.by_phrase)
        width, height = rng.uniform(0.1, 0.4), rng.uniform(0.1, 0.4)
        x, y = rng.uniform(0, 1 - width), rng.uniform(0, 1 - height)
        box = rescale((x, y, x + width, y + height), (1, 1), picture.size)
        return Grounding("found", "random", [picture.region(phrase, box)])
