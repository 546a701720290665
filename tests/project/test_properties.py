"""Seeded property tests of the parsers and the geometry."""

import json
import re
from contextlib import suppress

import jsonschema
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops

from langgraph_reflect import Picture, check, create_reflect, image_message
from langgraph_reflect.checking.changes import Change
from langgraph_reflect.checking.records import leaves
from langgraph_reflect.checking.rewrite import rewritten
from langgraph_reflect.checking.split import prose_claims
from langgraph_reflect.english.answers import read_from_passage
from langgraph_reflect.english.instructions import checks_of
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.statements import check_of, divide
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.evaluation.metrics import is_right
from langgraph_reflect.graphs.mira import format as mira_format
from langgraph_reflect.graphs.mirror.format import MirrorTurn, read_turn, write_turn
from langgraph_reflect.images.marks import MARK_TYPES, draw_marks
from langgraph_reflect.images.regions import Box, rescale, surround, tiles
from langgraph_reflect.models.grounders.conventions import CONVENTIONS, read_boxes
from langgraph_reflect.report.looks import look_at
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.values.compare import kind_of, like, same
from langgraph_reflect.verifiers import Finding
from tests.support.fakes import FixedGrounder, file_bytes, scene

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

PIECES = [
    *"<answer> </answer> <think> </think> <tool_call> </tool_call> ```json ``` [Relevant]".split(),
    *"""{ } [ ] : , " ' \\ . ? ! - & * # !!set &a *a << 2001-13-45""".split(),
    *"""bbox_2d "box_2d": "point_2d": "anchor": "flag": "arguments": null true NaN 1e999""".split(),
    *'<point <points x="5" y="7" x1="-1" y1="1e3" coords="1 > 0 12 -3.5 1,000 ² ٣ ½'.split(),
    *"yes no not there is are a the dog dogs two twenty-one none pick put red above".split(),
    *("is there", "how many", "at least", "in the image", "9" * 5000, "\n", "\t", "\0", "\ud800"),
]
texts = st.builds(
    str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(PIECES) | st.text(max_size=4))
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=6,
)
KEYS = """critique anchor color mark_type check expected seen answer claims bbox_2d box_2d point
point_2d constraints quote value kind question box answers fields number""".split()
objects = st.dictionaries(st.sampled_from(KEYS), values, min_size=1)
replies = texts | (objects | st.lists(objects, max_size=2)).map(json.dumps)
sizes = st.tuples(st.integers(1, 15_000), st.integers(1, 15_000))


@st.composite
def boxed(draw, sizes=sizes):
    """A size, and a box in it that has an area."""
    width, height = size = draw(sizes)
    x, y = draw(st.integers(0, width - 1)), draw(st.integers(0, height - 1))
    return size, Box(x, y, draw(st.integers(x + 1, width)), draw(st.integers(y + 1, height)))


def holds(outer, inner, slack=0):
    return all(
        outer[n] <= inner[n] + slack and inner[n + 2] <= outer[n + 2] + slack for n in (0, 1)
    )


@seeded
@given(replies, st.sampled_from(list(CONVENTIONS)), sizes, sizes)
def test_any_reply_gives_boxes_inside_or_a_named_failure(reply, convention, seen, original):
    with suppress(UnreadableReply):
        boxes = read_boxes(reply, convention, seen, original)
        assert all(holds((0, 0, *original), box) and box.area >= 0 for box in boxes)


@seeded
@given(texts, replies)
def test_any_turn_gives_an_answer_or_a_named_failure(text, call):
    for turn in (text, f"<answer>a</answer><tool_call>{call}</tool_call>"):
        with suppress(UnreadableReply):
            assert read_turn(turn).answer
    assert mira_format.CLOSE not in mira_format.thought_in(text)


@seeded
@given(texts, texts, st.booleans())
def test_no_text_forges_or_hides_a_tool_call(answer, thought, looks):
    request = look_at("dog") if looks else None
    assert read_turn(write_turn(MirrorTurn(f"a{answer}", thought, request))).request == request


@seeded
@given(st.sampled_from(["", "Is there ", "How many ", "Are there ", "Pick "]), texts, texts)
def test_any_question_and_answer_are_read(opening, rest, answer):
    asked = f"{opening}{rest}?"
    question = parse_question(asked)
    key = question.key(answer)
    if key is not None and not question.is_open:
        assert key.isdecimal() if question.kind == "count" else key in ("yes", "no")
    assert read_from_passage(answer, asked) in (None, answer.strip())
    assert all(each in asked for each in divide(asked)[1])
    assert all(each.question for each in [*checks_of(asked, answer)])
    assert (made := check_of(answer, asked, rest)) is None or made.question
    assert is_right(asked, answer, [rest or "a"]) in (True, False)


@settings(seeded, max_examples=60)
@given(st.lists(replies, min_size=1, max_size=4), st.sampled_from(["auto", "capable", "tuned"]))
def test_no_reply_makes_a_run_fail(script, critic):
    model = ScriptedModel(script * 24)
    graph = create_reflect(model, grounder=FixedGrounder(Box(1, 1, 9, 9)), critic=critic).compile()
    message = image_message(scene((32, 32)), "Is there a dog?")
    inputs = {"messages": [message], "draft": "No.", "context": "There is no dog."}
    report = graph.invoke(inputs)["reflection"]
    assert report["status"] != "error", report["reason"]
    assert json.loads(json.dumps(report, allow_nan=False))["draft"] == "No."


leaf = st.none() | st.booleans() | st.integers(-99, 99) | st.floats(-99, 99) | st.text(max_size=6)
leaf |= st.sampled_from(["7,90", "$1,250.00", "2017-02-07", "07/02/17", "yes", '", "a": ['])


def containers(inner):
    return st.lists(inner, max_size=3) | st.dictionaries(
        st.text('ab/~"0', max_size=2), inner, max_size=3
    )


def schema_of(value):
    """It fixes the shape and each leaf's type, and bounds numbers and text."""
    if isinstance(value, dict):
        inner = {key: schema_of(each) for key, each in value.items()}
        return {"properties": inner, "required": list(value), "additionalProperties": False}
    if isinstance(value, list):
        return {
            "type": "array",
            "items": False,
            **({"prefixItems": [*map(schema_of, value)]} if value else {}),
        }
    if isinstance(value, str):
        return {"type": "string", "maxLength": len(value) + 1}
    types = {bool: "boolean", int: "integer", float: "number", type(None): ["null", "string"]}
    return {"type": types[type(value)], "maximum": 99}


@settings(seeded, max_examples=150)
@given(containers(st.recursive(leaf, containers, max_leaves=5)), st.data())
def test_for_any_record_and_findings_only_rejected_leaves_change_and_the_schema_holds(record, data):
    before = dict(leaves(record))
    finding = st.builds(
        Finding,
        st.sampled_from(list(before) or [""]),
        st.sampled_from([False, False, True, None]),
        leaf | st.integers(90, 999) | containers(leaf),
        decisive=st.booleans(),
    )
    found = [data.draw(st.lists(finding, max_size=6 * bool(before))) for _ in range(2)]
    verifiers = [lambda *_, own=own: own for own in found]
    report = check(scene((8, 8)), record, verifiers=verifiers, schema=schema_of(record))
    after = dict(leaves(report["record"]))
    changed = {at for at in before if repr(before[at]) != repr(after[at])}
    claims = {claim["at"]: claim for claim in report["claims"] if claim["kind"] != "list"}
    assert (list(after), report["failures"]) == (list(before), [])
    assert changed == {at for at, claim in claims.items() if claim["correction"] is not None}
    assert changed <= {each.claim for own in found for each in own if each.supports is False}
    for at, claim in claims.items():
        assert (claim["verdict"] == "rejected") >= (at in changed)
        assert after[at] == claim["correction" if at in changed else "value"]
        assert claim["verdict"] != "rejected" or (at in changed) != (at in report["doubts"])
    assert (report["status"] == "revised") == bool(changed)
    assert json.loads(report["answer"]) == report["record"]
    jsonschema.validate(report["record"], schema_of(record))


WORDS = (
    "a the two dog dogs cat cups and or with on is are there sits holding , ; while who red".split()
)


@seeded
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=14), st.sets(st.sampled_from(WORDS)))
def test_cutting_any_sentence_leaves_the_others_as_they_were(words, absent):
    draft = f"It rains.  Now {' '.join(words)}.\nIt is late."
    mentions = [each for each in prose_claims("", draft) if each.kind == "mention"]
    text, _ = rewritten(draft, [Change(each, None) for each in mentions if each.value in absent])
    assert text.startswith("It rains.") and text.endswith("\nIt is late.") and text.isascii()
    for word in absent & {each.value for each in mentions}:
        assert re.findall(r"\w+", text).count(word) < words.count(word)


@seeded
@given(texts, texts)
def test_any_two_values_can_be_compared(a, b):
    assert same(kind_of(a), a, a) and same(kind_of(a), a, b) == same(kind_of(a), b, a)
    assert like(kind_of(a), a, b) is None or isinstance(like(kind_of(a), a, b), str)


@seeded
@given(boxed(), sizes)
def test_a_box_survives_resizing(case, other):
    size, box = case
    back = rescale(rescale(box, size, other), other, size)
    assert all(abs(back[n] - box[n]) <= size[n % 2] / other[n % 2] / 2 + 0.51 for n in range(4))


@seeded
@given(boxed(), st.floats(1, 3), st.floats(0, 0.5), st.integers(1, 4), st.integers(1, 4))
def test_a_window_holds_its_box_and_tiles_cover_it(case, grow, least, columns, rows):
    size, box = case
    window = surround(box, size, grow, least)
    assert window.area and holds((0, 0, *size), window) and holds(window, box, slack=1)
    parts = tiles(box, columns, rows, 0.25)
    assert all(holds(box, part) for part in parts) and sum(p.area for p in parts) >= box.area


@seeded
@given(boxed(st.tuples(st.integers(1, 60), st.integers(1, 60))), st.integers(1, 8))
def test_a_box_survives_rotation_and_cropping(case, orientation):
    """The file is stored turned, as a camera's is. Boxes are in the upright picture."""
    size, box = case
    upright, exif = Image.new("RGB", size), Image.Exif()
    upright.paste("white", box)
    exif[0x0112] = orientation
    names = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_90 TRANSVERSE ROTATE_270"
    turns = [None, *(Image.Transpose[name] for name in names.split())]
    stored = upright if orientation == 1 else upright.transpose(turns[orientation - 1])
    picture = Picture.from_bytes(file_bytes(stored, exif=exif))
    assert picture.pixels.getbbox() == box
    window = surround(box, size, 2, 0.3)
    x1, y1, x2, y2 = picture.crop(window).pixels.getbbox()
    assert (x1 + window.x1, y1 + window.y1, x2 + window.x1, y2 + window.y1) == box


@settings(seeded, max_examples=100)
@given(boxed(st.tuples(st.integers(1, 600), st.integers(1, 600))), st.sampled_from(MARK_TYPES))
def test_any_box_can_be_marked(case, mark):
    size, box = case
    marked = draw_marks(Image.new("RGB", size, "grey"), [box], mark, "red")
    assert ImageChops.difference(marked, Image.new("RGB", marked.size, "grey")).getbbox()
