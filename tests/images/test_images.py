import base64
import hashlib
import os
import struct
import sys
import zlib

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from PIL import Image, ImageChops, ImageDraw, ImageStat

from langgraph_reflect import ImageStore, InputError, Picture, image_message
from langgraph_reflect.images import fetch
from langgraph_reflect.images.layout import content_box, reading_strips
from langgraph_reflect.images.marks import MARK_TYPES, draw_marks
from langgraph_reflect.images.messages import ImageSource, current_question, parts_of
from langgraph_reflect.images.regions import Box, surround, tiles
from langgraph_reflect.images.sources import open_source
from tests.support.fakes import file_bytes, scene
from tests.support.server import serving


def difference(a, b):
    return max(ImageStat.Stat(ImageChops.difference(a, b)).mean)


def png(width, height, depth=8, rows=b"", key=None):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0))
    transparent = chunk(b"tRNS", key) if key else b""
    body = chunk(b"IDAT", zlib.compress(rows))
    return b"\x89PNG\r\n\x1a\n" + header + transparent + body + chunk(b"IEND", b"")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize(("orientation", "stored"), [(6, "ROTATE_90"), (2, "FLIP_LEFT_RIGHT")])
def test_pictures_come_out_upright(format, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = file_bytes(scene().transpose(Image.Transpose[stored]), format, exif=exif.tobytes())
    picture = Picture.from_bytes(data)
    assert picture.size == (400, 300)
    assert difference(picture.pixels, scene()) < 3
    assert difference(Picture.from_bytes(picture.data).pixels, scene()) < 3


@pytest.mark.parametrize(("ink", "page"), [("black", 255), ("white", 48)])
def test_ink_on_a_transparent_page_stays_visible(ink, page):
    image = Image.new("RGBA", (4, 4))
    image.paste(ink, (0, 0, 2, 2))
    pixels = Picture.from_bytes(file_bytes(image)).pixels.convert("L")
    assert (pixels.getpixel((0, 0)), pixels.getpixel((3, 3))) == (255 * (ink == "white"), page)


@pytest.mark.parametrize("beside", ["red", "black"])
def test_white_text_on_a_transparent_page_stays_visible_beside_other_colours(beside):
    image = Image.new("RGBA", (300, 80))
    ImageDraw.Draw(image).text((70, 20), "OPEN 24", fill="white", font_size=40)
    ImageDraw.Draw(image).ellipse((5, 10, 60, 70), fill=beside)
    pixels = Picture.from_bytes(file_bytes(image)).pixels
    assert pixels.crop((70, 0, 300, 80)).convert("L").getextrema()[0] < 150
    assert pixels.getpixel((30, 40)) != pixels.getpixel((299, 0))


def test_white_inside_an_outline_stays_on_white():
    image = Image.new("RGBA", (100, 100))
    ImageDraw.Draw(image).ellipse((5, 5, 95, 95), fill="white", outline="black", width=3)
    assert Picture.from_bytes(file_bytes(image)).pixels.getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("top", [4095, 65535])
def test_deep_grey_keeps_its_shades(top):
    image = Image.frombytes("I;16", (3, 1), struct.pack("<3H", 0, top // 3, top))
    assert Picture.from_bytes(file_bytes(image)).pixels.convert("L").tobytes() == bytes(
        [0, 85, 255]
    )


def test_a_transparent_colour_in_16_bits():
    red = struct.pack(">3H", 0x8012, 0, 0)
    pixels = Picture.from_bytes(png(2, 1, 16, b"\0" + red + bytes(6), key=red)).pixels
    assert pixels.tobytes() == bytes([255] * 3 + [0] * 3)


def test_heic_loads_or_names_its_package(monkeypatch):
    import pillow_heif

    pillow_heif.register_heif_opener()
    data = file_bytes(scene(), "HEIF")
    assert difference(Picture.from_bytes(data).pixels, scene()) < 3
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"a\.heic: .*pip install pillow-heif"):
        Picture.from_bytes(data, "a.heic")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"just text", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (file_bytes(scene(), "JPEG")[:2000], "truncated"),
        (file_bytes(scene())[:500], "truncated"),
        (png(11_000, 11_000), "120 megapixels"),
        (png(60_000, 60_000), "120 megapixels"),
        (50_000_001, "50 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_file_gets_one_line_with_its_name_and_cause(tmp_path, data, cause):
    path = tmp_path / "bad.png"
    if data is not None:
        path.write_bytes(data if isinstance(data, bytes) else bytes(data))
    with pytest.raises(InputError) as raised:
        Picture.open(path)
    [line] = str(raised.value).splitlines()
    assert line.startswith(f"{path}: ") and cause in line.removeprefix(str(path))


def test_limits_on_a_question():
    with pytest.raises(InputError, match="limit of 16"):
        image_message([scene()] * 17, "?")
    with pytest.raises(InputError, match="limit of 100,000"):
        image_message(scene(), "?" * 100_001)


def test_a_crop_comes_from_the_full_resolution():
    image = Image.new("RGB", (5000, 3000), "white")
    image.paste("black", (4000, 2000, 4001, 2010))
    picture = Picture.from_bytes(file_bytes(image))
    assert max(picture.for_model().size) == 2000
    assert picture.crop(Box(3990, 1990, 4020, 2020)).pixels.getpixel((10, 10)) == (0, 0, 0)


@pytest.mark.parametrize("mark", MARK_TYPES)
@pytest.mark.parametrize("size", [(20, 16), (400, 300), (4000, 3000)])
def test_marks_survive_shrinking_and_leave_the_original_alone(mark, size):
    image = Image.new("RGB", size, "gray")
    box = Box(size[0] // 2, size[1] // 4, size[0] * 3 // 4, size[1] // 2)
    small = draw_marks(image, [box], mark, "#00f").resize((400, 300))
    blue = ImageChops.subtract(small.getchannel("B"), small.getchannel("R")).point(
        lambda v: v > 200
    )
    assert Box(*blue.getbbox()).center == pytest.approx((250, 112), abs=4)
    assert image.getcolors() == [(size[0] * size[1], (128, 128, 128))]


def test_a_mark_shows_on_its_own_colour():
    assert difference(
        draw_marks(red := Image.new("RGB", (400, 300), "red"), [Box(0, 0, 400, 300)], "box", "red"),
        red,
    )


def test_windows_and_tiles_stay_inside_and_cover():
    assert surround(Box(390, 0, 400, 10), (400, 300), 2, 0.5) == Box(250, 0, 400, 150)
    assert surround(Box(0, 0, 0, 0), (1, 1), 2, 0.5) == Box(0, 0, 1, 1)
    assert tiles(Box(10, 0, 20, 150), 1, 2, 0.5) == [Box(10, 0, 20, 100), Box(10, 50, 20, 150)]


def test_strips_cover_the_print_and_not_the_margins():
    page = Image.new("RGB", (2000, 3000), "white")
    for y in range(500, 1500, 50):
        ImageDraw.Draw(page).text((800, y), "TOTAL 12.50 CASH", fill="black", font_size=40)
    area = content_box(page)
    assert (
        700 < area.x1 <= 800 and 400 < area.y1 <= 510 and area.x2 < 1300 and 1485 < area.y2 < 1600
    )
    strips = reading_strips(area)
    assert (strips[0].y1, strips[-1].y2) == (area.y1, area.y2)
    assert all(strip.width == area.width for strip in strips)


def test_the_store_keeps_one_file_and_drops_the_oldest(tmp_path):
    pictures = [Picture.from_bytes(file_bytes(scene(seed=seed))) for seed in range(5)]
    store = ImageStore(tmp_path, max_bytes=int(3.8 * len(pictures[1].data)))
    for age, picture in enumerate(pictures):
        assert store.put(picture) == store.put(picture) == hashlib.sha256(picture.data).hexdigest()
        os.utime(store.path(picture.hash), (age, age))
    assert {path.stem for path in tmp_path.iterdir()} == {picture.hash for picture in pictures[2:]}
    with pytest.raises(InputError, match="no picture"):
        store.get("../" + pictures[4].hash)


B64 = base64.b64encode(b"pixels").decode()
DATA_URL = f"data:image/png;base64,{B64}"
ANTHROPIC = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": B64}}


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image", "base64": B64, "mime_type": "image/png"},
        {"type": "image", "source_type": "base64", "data": B64, "mime_type": "image/png"},
        {"type": "image", "url": DATA_URL},
        {"type": "image_url", "image_url": {"url": DATA_URL}},
        {"type": "image_url", "image_url": DATA_URL},
        {"type": "input_image", "image_url": DATA_URL},
        ANTHROPIC,
        {"type": "tool_result", "tool_use_id": "1", "content": [ANTHROPIC]},
        {"image": {"format": "png", "source": {"bytes": b"pixels"}}},
        {"type": "image", "mimeType": "image/png", "data": B64},
        {"type": "media", "mime_type": "image/png", "data": b"pixels"},
        {"inline_data": {"mime_type": "image/png", "data": B64}},
        {"type": "file", "mime_type": "image/png", "base64": B64},
        {"type": "file", "file": {"filename": "a.png", "file_data": DATA_URL}},
    ],
)
def test_every_message_form_of_a_picture(block):
    thought = {"type": "reasoning", "reasoning": "Hm."}
    source, text = parts_of([block, thought, "Hi"])
    assert (source.form, source.value.rpartition(",")[2], text) == ("base64", B64, "Hi")


def test_which_pictures_a_question_is_about():
    def image(name):
        return {"type": "image", "url": name}

    def about(*messages):
        question, sources = current_question(messages)
        return question, [source.value for source in sources]

    first = HumanMessage([image("a"), image("b"), "One?"]), AIMessage("Yes.")
    result = AIMessage(""), ToolMessage([image("t"), "ok"], tool_call_id="1")
    assert about(*first, HumanMessage("Two?")) == ("Two?", ["a", "b"])
    assert about(*first, HumanMessage([image("c")]), HumanMessage("Two?")) == ("Two?", ["c"])
    assert about(*first, HumanMessage("Two?"), *result) == ("Two?", ["t"])
    assert about(first[0], *result) == ("One?", ["a", "b", "t"])


def test_urls_are_fetched_only_as_far_as_allowed(tmp_path, monkeypatch):
    hits = []

    def respond(path, _):
        hits.append(path)
        moved = {"/old": "/a.png", "/loop": "/loop"}.get(path)
        return (302, b"", {"Location": moved}) if moved else (200, file_bytes(scene()))

    with serving(respond) as url:

        def get(path, setting):
            return open_source(ImageSource("url", url + path), ImageStore(tmp_path), setting)

        for setting, cause in (("never", "fetch_urls"), ("public", "private address")):
            with pytest.raises(InputError, match=cause):
                get("/a.png", setting)
        assert hits == []
        assert get("/old", "any").size == (400, 300)
        with pytest.raises(InputError, match="redirects"):
            get("/loop", "any")
        monkeypatch.setattr("langgraph_reflect.limits.MAX_IMAGE_BYTES", 100)
        with pytest.raises(InputError, match="over the limit"):
            fetch.fetch(url + "/a.png", allow_private=True)
