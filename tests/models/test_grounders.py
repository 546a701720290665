import random

import numpy as np
import pytest
from PIL import Image

from langgraph_reflect import InputError, LocalVLM, Picture, Prompts
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.images.regions import Box, iou, rescale
from langgraph_reflect.models import (
    ClosedVocabularyDetector,
    OpenVocabularyDetector,
    PointingGrounder,
    Sam2Segmenter,
    TileGrounder,
)
from langgraph_reflect.models.grounders.conventions import CONVENTIONS, convention_of, read_boxes
from langgraph_reflect.models.grounders.named import as_grounder
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import FixedGrounder, pictures_in, reflect, scene

WIDE = Picture.from_pixels(scene((800, 400)))
REPLIES = [
    ("molmo", '<point x="25.0" y="50" alt="a">a</point>', [(200, 200, 200, 200)]),
    ("molmo", '<points x1="10" y1="20" x2="50" y2="99">', [(80, 80, 80, 80), (400, 396, 400, 396)]),
    ("molmo", "There are none.", []),
    ("molmo2", '<points coords="1 1 250 500 2 100 050">', [(200, 200, 200, 200), (80, 20, 80, 20)]),
    ("qwen2.5-vl", '```json\n[{"bbox_2d": [28, 14, 56, 140]}]\n```', [(80, 40, 160, 400)]),
    ("qwen2.5-vl", '[{"point_2d": [140, 35], "label": "a"}]', [(400, 100, 400, 100)]),
    ("qwen3-vl", 'See [a]: {"bbox_2d": [100, 250, 1200, 500]}', [(80, 100, 800, 200)]),
    ("qwen3-vl", "[{'bbox_2d': [500, 500, 100, 250]},]", [(80, 100, 400, 200)]),
    ("qwen3-vl", "[]", []),
    ("gemini", '[{"box_2d": [250, 100, 500, 500]}]', [(80, 100, 400, 200)]),
    ("gemini", '[{"point": [250, 100]}]', [(80, 100, 80, 100)]),
]


@pytest.mark.parametrize(("convention", "reply", "boxes"), REPLIES)
def test_coordinates_land_on_the_original(convention, reply, boxes):
    assert read_boxes(reply, convention, (280, 140), (800, 400)) == boxes


@pytest.mark.parametrize(
    ("convention", "reply"),
    [
        ("molmo", "It is on the left."),
        ("molmo", '<point x="500" y="500">'),
        ("molmo2", '<points coords="1 1 250">'),
        ("qwen3-vl", '[{"bbox_2d": [1, 2, 3]}]'),
        ("qwen3-vl", '[{"bbox_2d": [1, 2, 3, NaN]}]'),
        ("qwen3-vl", '[{"bbox_2d": [1, 2, 3, 4'),
        ("gemini", ""),
    ],
)
def test_an_unreadable_reply_is_not_an_absence(convention, reply):
    assert (
        PointingGrounder(ScriptedModel([reply]), convention).ground(WIDE, "a").status
        == "unreadable"
    )


def test_any_damaged_reply_gives_boxes_inside_or_a_named_failure():
    rng, outcomes = random.Random(0), set()
    for _ in range(3000):
        reply = list(rng.choice(REPLIES)[1])
        for _ in range(rng.randrange(4)):
            reply[rng.randrange(len(reply))] = rng.choice(
                ["", "-", "9e9", '"', "[", "{", ":", "*", "!"]
            )
        try:
            boxes = read_boxes(
                "".join(reply), rng.choice(list(CONVENTIONS)), (280, 140), (800, 400)
            )
        except UnreadableReply:
            outcomes.add("unreadable")
        else:
            outcomes.add("read")
            assert all(0 <= b.x1 <= b.x2 <= 800 and 0 <= b.y1 <= b.y2 <= 400 for b in boxes)
    assert outcomes == {"read", "unreadable"}


def test_a_convention_comes_from_the_name_or_must_be_given():
    names = [
        "allenai/Molmo2-8B",
        "allenai/Molmo-7B-D",
        "qwen2.5vl:7b",
        "qwen3-vl",
        "gemini-2.5-pro",
    ]
    assert list(map(convention_of, names)) == list(CONVENTIONS)
    with pytest.raises(InputError, match="convention is one of molmo2"):
        PointingGrounder(ScriptedModel([]))


@pytest.mark.parametrize("size", [(1000, 333), (30, 20), (4000, 3000), (700, 15000), (9000, 20)])
@pytest.mark.parametrize("cap", [None, 64])
def test_qwen25_is_shown_a_size_that_its_processor_keeps(tiny, size, cap):
    vlm = LocalVLM(tiny("Qwen2.5-VL"), max_visual_tokens=cap)
    seen = PointingGrounder(vlm)._on_patch_grid(Picture.from_pixels(Image.new("RGB", size)))
    engine = vlm._engine.get()
    pixels, options = engine.vision.pixels(seen.for_model(), cap), engine.vision.options(cap)
    _, rows, columns = engine.processor.image_processor([pixels], **options)["image_grid_thw"][0]
    assert (columns * 14, rows * 14) == seen.size


def test_tile_search_finds_the_tile_that_shows_it():
    def sees_bottom_right(messages):
        red, green, _ = pictures_in(messages)[0].getpixel((0, 0))
        return "Yes." if red > 50 and green > 50 else "No."

    found = TileGrounder(ScriptedModel(sees_bottom_right)).ground(WIDE, "key")
    assert (found.status, found.boxes, found.count) == ("found", [(315, 158, 800, 400)], None)
    assert TileGrounder(ScriptedModel(["No."] * 4)).ground(WIDE, "key").status == "absent"
    assert (
        TileGrounder(ScriptedModel(["No."] * 3 + ["?"])).ground(WIDE, "key").status == "unreadable"
    )


def test_a_list_of_grounders_moves_on_only_from_one_that_cannot_look():
    unable, absent, unused = FixedGrounder(status="unsupported"), FixedGrounder(), FixedGrounder()
    assert as_grounder([unable, absent, unused], Prompts()).ground(WIDE, "a").status == "absent"
    assert (absent.phrases, unused.phrases) == (["a"], [])


def test_owlv2_boxes_undo_the_square_padding(tiny):
    detector = OpenVocabularyDetector(tiny("owlv2"), threshold=0)
    boxes = detector.ground(WIDE, "cat").boxes
    sizes = [(box.width, box.height) for box in boxes if box.x2 < 800 and box.y2 < 400]
    assert sizes and all(size == pytest.approx((200, 200), abs=1) for size in sizes)
    assert not detector.ground(WIDE, "red cat").exact
    assert (
        detector.ground(WIDE, "a phrase that is far too long for a query").status == "unsupported"
    )


def test_grounding_dino_gets_a_lower_case_phrase_with_a_full_stop(tiny):
    detector = as_grounder(tiny("grounding-dino"), Prompts())
    model, processor = detector._weights.get()
    sent = []
    model.register_forward_pre_hook(
        lambda _m, _a, kw: sent.append(kw["input_ids"]), with_kwargs=True
    )
    grounding = detector.ground(WIDE, "The St. Bernard")
    assert (
        processor.decode(sent[0][0], skip_special_tokens=True).replace(" .", ".") == "st bernard."
    )
    assert grounding.searched and 0 <= grounding.score <= 1


class Predictor:
    """The interface of Meta's SAM2ImagePredictor, over a real (tiny) SAM 2."""

    def __init__(self, folder):
        self.segmenter, self.prompts = Sam2Segmenter(folder), []

    def set_image(self, image):
        assert image.dtype == np.uint8 and image.shape[2] == 3
        self.picture = Picture.from_pixels(Image.fromarray(image))

    def predict(self, point_coords=None, point_labels=None, box=None, multimask_output=True):
        if box is None:
            assert point_coords.shape == (1, 2) and point_labels.tolist() == [1]
        self.prompts.append(Box(*map(int, [*point_coords[0]] * 2 if box is None else box)))
        [mask] = self.segmenter.segment(self.picture, self.prompts[-1:])
        best = (np.array(mask) > 0).astype(np.float32)
        masks = [best * 0, best, best * 0] if multimask_output else [best]
        return np.stack(masks), np.array([0.1, 0.9, 0.2] if multimask_output else [0.9]), None


@pytest.mark.parametrize("box", [Box(100, 75, 200, 150), Box(100, 75, 100, 75)])
def test_a_sam2_predictor_marks_as_transformers_does(tiny, box):
    predictor = Predictor(tiny("sam2"))
    options = dict(grounder=FixedGrounder(box), critic="small", mark="mask", max_rounds=1)
    ours, theirs, none = (
        reflect(ScriptedModel(lambda _: "Yes."), "Is there a cat?", segmenter=segmenter, **options)
        for segmenter in (tiny("sam2"), predictor, None)
    )
    assert predictor.prompts == [rescale(box, (400, 300), (1024, 1024))]
    assert theirs["status"] == "confirmed"
    assert (
        ours["steps"][0]["pictures"]
        == theirs["steps"][0]["pictures"]
        != none["steps"][0]["pictures"]
    )


@pytest.mark.weights
@pytest.mark.slow
def test_detr_and_sam2_on_a_real_photo(photos):
    coffee, detector = Picture.open(photos / "coffee.png"), ClosedVocabularyDetector()
    spoon = detector.ground(coffee, "spoons")
    assert (spoon.status, spoon.count, spoon.exact) == ("found", 1, True)
    assert iou(spoon.boxes[0], Box(325, 66, 425, 326)) > 0.7
    assert detector.ground(coffee, "giraffe").status == "absent"
    assert detector.ground(coffee, "plate").status == "unsupported"
    for size in ((1, 1), (3, 3000)):
        assert detector.ground(Picture.from_pixels(scene(size)), "giraffe").status == "absent"

    bowl_of_spoon = Box(360, 280, 360, 280)
    for mask in Sam2Segmenter().segment(coffee, [spoon.boxes[0], bowl_of_spoon]):
        mask = mask.resize(coffee.size)
        assert mask.getpixel((360, 280)) == 255
        assert mask.getpixel((290, 140)) == mask.getpixel((20, 380)) == 0  # coffee, table


BOX = '{"bbox_2d": [100, 100, 500, 500], "label": "dog"}'


@pytest.mark.parametrize(
    ("reply", "status", "count"),
    [
        (f'{{"objects": [{BOX}]}}', "found", 1),
        (f'```json\n[{BOX}, {{"bbox_2d": [600, 600, 900, 9', "found", None),
        (f'{{"detections": [{BOX}, {{"bbox', "found", None),
        ('{"objects": []}', "absent", 0),
        ("No dog is visible.", "absent", 0),
        ("I can't find a dog.", "absent", 0),
        ('[{"bbox_2d": [100, 1', "unreadable", None),
        ("No idea what you mean.", "unreadable", None),
    ],
)
def test_boxes_are_read_when_wrapped_or_cut_off(reply, status, count):
    grounder = PointingGrounder(ScriptedModel([reply]), "qwen3-vl")
    found = grounder.ground(Picture.from_pixels(scene()), "dog")
    assert (found.status, found.count) == (status, count)
    assert found.boxes == [(40, 30, 200, 150)] * (status == "found")
