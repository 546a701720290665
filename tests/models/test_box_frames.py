"""Each family of models is asked for boxes in its own frame, and they land on what it saw."""

import math

import pytest
from PIL import Image, ImageChops

from benchmarks.capable import Capable, claim
from langgraph_reflect import Prompts, check
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.images.regions import Box, iou
from langgraph_reflect.images.store import recalled
from langgraph_reflect.models.grounders.conventions import read_boxes
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import pictures_in

CLAUDE, QWEN = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "qwen2.5vl:7b"
RECORD, PROSE = {"colour": "red"}, "The sign is red."


def page(size, marked=True):
    image, (width, height) = Image.new("RGB", size, "white"), size
    if marked:
        image.paste("red", (width * 6 // 10, height * 7 // 10, width * 8 // 10, height * 8 // 10))
    return image


def red_in(image):
    red, green, _ = image.convert("RGB").split()
    return ImageChops.subtract(red, green).point(lambda value: 255 * (value > 128)).getbbox()


def as_its_server_resizes(name, size):
    if name == QWEN:
        scale = min(1, math.sqrt(1280 * 28 * 28 / math.prod(size)))
        return tuple(round(side * scale / 28) * 28 for side in size)
    scale = min(1, 1568 / max(size), math.sqrt(1_150_000 / math.prod(size)))
    return tuple(round(side * scale) for side in size)


def seeing(name, most_pictures=16):
    """A model that boxes the red patch, in the frame that it is asked for."""

    def placed(messages):
        shown = [getattr(each, "pixels", each) for each in pictures_in(messages)]
        number, image = next((n, each) for n, each in enumerate(shown, 1) if red_in(each))
        in_pixels = "0 to 1000" not in messages[-1].text
        frame = as_its_server_resizes(name, image.size) if in_pixels else (1000, 1000)
        return {"picture": number, "box": list(red_in(image.resize(frame)))}

    reader = Capable(
        {"colour": "red"},
        plan=lambda m: {"claims": [claim("red", "What colour is it?", **placed(m))]},
        locate=lambda m: {"fields": [{"number": 1, "question": "What colour?", **placed(m)}]},
    )

    def reply(messages):
        if len(pictures_in(messages)) > most_pictures:
            return ValueError(f"At most {most_pictures} image(s) may be provided in one prompt.")
        return reader.reply(messages)

    return ScriptedModel(reply, model=name)


def is_on_the_patch(report):
    [region] = report["regions"]
    return iou(Box(*region["box"]), Box(*red_in(recalled(region["image"]).pixels))) > 0.85


@pytest.mark.parametrize("name", [CLAUDE, QWEN, "gpt-4.1", "Qwen/Qwen3-VL-4B-Instruct"])
@pytest.mark.parametrize(("draft", "size"), [(RECORD, (1700, 2200)), (PROSE, (500, 375))])
def test_a_box_lands_on_what_the_model_saw(name, draft, size):
    model = seeing(name)
    assert is_on_the_patch(check(page(size), draft, model=model, mark="box"))
    assert ("in pixels" in model.calls[0][-1].text) == (name in (CLAUDE, QWEN))


@pytest.mark.parametrize("name", [CLAUDE, QWEN, "gpt-4.1"])
@pytest.mark.parametrize(("takes", "limit"), [(16, None), (1, 1), (1, None)])
def test_among_several_pictures_and_on_a_collage(name, takes, limit):
    pages = [page((900, 400), marked=False), page((600, 800)), page((300, 300), marked=False)]
    report = check(pages, RECORD, model=seeing(name, takes), max_pictures=limit, mark="box")
    assert is_on_the_patch(report)


def test_a_replaced_prompt_that_asks_for_0_to_1000_is_read_so():
    asking = Prompts.locate_fields.replace("{scale}", "from 0 to 1000")
    prompts = {"locate_fields": asking.replace("{right}", "1000").replace("{bottom}", "1000")}
    report = check(page((1000, 900)), RECORD, model=seeing(CLAUDE), prompts=prompts, mark="box")
    assert is_on_the_patch(report)


@pytest.mark.parametrize("box", [[100, 300, 500, 300], [100, 300, 100, 400], [1200, 0, 1300, 50]])
def test_a_box_of_no_height_or_width_is_refused(box):
    reader = Capable({"colour": "blue"}, locate={"fields": [{"number": 1, "box": box}]})
    report = check(page((200, 100)), RECORD, model=reader.model)
    assert [each["box"] for each in report["regions"]] == [[0, 0, 200, 100]]
    assert report["claims"][0]["evidence"][1]["view"] == "uncropped"
    with pytest.raises(UnreadableReply):
        read_boxes(f'[{{"bbox_2d": {box}}}]', "qwen3-vl", (200, 100), (200, 100))
