"""Stand-ins for the parts of a graph, and short ways to script a model."""

import base64
import io
import math
from pathlib import Path

from langchain_core.messages import AIMessage
from PIL import Image

from langgraph_reflect import create_mirror, image_message
from langgraph_reflect.checking.calibration import Calibration, Models, Situation
from langgraph_reflect.models import Grounding
from langgraph_reflect.verifiers import Finding


def scene(size=(400, 300), seed=0):
    """No two parts of it look alike."""
    red = Image.linear_gradient("L").resize(size)
    green = Image.linear_gradient("L").rotate(90).resize(size)
    return Image.merge("RGB", (red, green, Image.new("L", size, 40 * seed % 256)))


def file_bytes(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def pictures_in(messages):
    blocks = [b for m in messages for b in m.content_blocks if b["type"] == "image"]
    return [Image.open(io.BytesIO(base64.b64decode(block["base64"]))) for block in blocks]


class FixedGrounder:
    def __init__(self, *boxes, exact=True, status=None):
        self.boxes, self.exact, self.phrases = boxes, exact, []
        self.status = status or ("found" if boxes else "absent")

    def ground(self, picture, phrase):
        self.phrases.append(phrase)
        regions = [picture.region(phrase, box, 0.9) for box in self.boxes]
        score = 0.9 if regions else 0.02
        return Grounding(self.status, "fixed", regions, self.exact, score, len(regions))


def sure(text, probability):
    """A reply with one token of this probability."""
    token = {"token": text, "logprob": math.log(probability), "top_logprobs": []}
    return AIMessage(text, response_metadata={"logprobs": {"content": [token]}})


def yes(chance):
    """A yes or a no, with this probability of a yes."""
    top = [{"token": "Yes", "logprob": math.log(chance)}]
    top.append({"token": "No", "logprob": math.log(1 - chance)})
    token = {**top[chance < 0.5], "top_logprobs": top}
    return AIMessage(token["token"], response_metadata={"logprobs": {"content": [token]}})


def doubt(anchor, **more):
    return {"critique": "I should look again.", "anchor": anchor, **more}


def seen(short, answer=None):
    return {"seen": short, "answer": answer or short}


def reflect(model, question, image=None, draft=None, **options):
    inputs = {"messages": [image_message(image or scene(), question)], "draft": draft}
    return create_mirror(model, **options).compile().invoke(inputs)["reflection"]


def trusting(path, *situations, model="scripted", grounder=None):
    """Writes a calibration by which the plain rule may replace an answer in these situations."""
    made_for, measured = Models(model=model, grounder=grounder), Situation(claims=99)
    situations = dict.fromkeys(situations, measured)
    Calibration(made_for=made_for, situations=situations, margin=0).save(Path(path))
    return str(path)


def knowing(values, name="known", **more):
    """A verifier that knows the right value of some fields, by pointer."""

    def verify(claims, scene):
        for claim in (claim for claim in claims if claim.id in values):
            yield Finding(claim.id, values[claim.id] == claim.value, values[claim.id], **more)

    verify.__name__ = name
    return verify
