"""Each limit, from just inside and from past it, under a cap on memory and processor time."""

import json
import resource
from functools import reduce
from pathlib import Path

from PIL import Image

from langgraph_reflect import InputError, check, create_reflect, image_message
from langgraph_reflect.images.regions import Box
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.verifiers import Finding
from tests.support.fakes import scene
from tests.support.pages import pdf

resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29, 3 * 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))

turned = Image.Exif()
turned[0x0112] = 6
scene((8000, 6000)).save("phone.jpg", exif=turned)
scene((700, 15_000)).save("screenshot.png", compress_level=1)
scene((1, 1)).save("dot.png")
Image.new("1", (11_000, 11_000)).save("bomb.png")
Path("heavy.png").write_bytes(Path("dot.png").read_bytes().ljust(50_000_001))

ASKED = "Is there a dog?"
CASES = {
    "phone": ("phone.jpg", ASKED),
    "screenshot": ("screenshot.png", "What is the total?"),
    "dot": ("dot.png", ASKED),
    "16 pictures": ([scene((64, 64 + n)) for n in range(16)], ASKED),
    "100,000 characters": ("dot.png", ("A dog. " * 15_000 + ASKED)[-100_000:]),
    "bomb": ("bomb.png", ASKED),
    "heavy": ("heavy.png", ASKED),
    "17 pictures": (["dot.png"] * 17, ASKED),
    "100,001 characters": ("dot.png", "?" * 100_001),
}

RECORDS = {
    "100,000 values": (pdf(["x"]), [dict.fromkeys("abcde", n) for n in range(20_000)]),
    "32 levels": ("dot.png", reduce(lambda inner, _: [inner], range(32), 1)),
    "1,000 pages": (pdf(*[["x"]] * 1000), [1]),
    "100,001 values": ("dot.png", [0] * 100_001),
    "100,001 empty lists": ("dot.png", [[]] * 100_001),
    "33 levels": ("dot.png", reduce(lambda inner, _: [inner], range(33), 1)),
    "1,001 pages": (pdf(*[["x"]] * 1001), [1]),
}


def on_the_last_page(claims, scene):
    region = scene.pictures[-1].region("value", Box(0, 0, 1, 1))
    return (Finding(claim.id, True, region=region) for claim in claims)


on_the_last_page.checks_lists = True


def outcome_of_record(file, record):
    try:
        return check(file, record, verifiers=[on_the_last_page])["status"]
    except InputError as error:
        return str(error)


def outcome(images, question):
    graph = create_reflect(ScriptedModel(lambda _: "Yes."), critic="small", max_calls=99).compile()
    try:
        inputs = {"messages": [image_message(images, question)], "draft": "No, 12."}
        return graph.invoke(inputs)["reflection"]["status"]
    except InputError as error:
        return str(error)


outcomes = {name: outcome(*case) for name, case in CASES.items()}
print(json.dumps(outcomes | {name: outcome_of_record(*case) for name, case in RECORDS.items()}))
