"""OCR loses no print for its amount, its length or its size."""

import random

import pytest
from PIL import Image, ImageDraw, ImageFont

from langgraph_reflect import Picture
from langgraph_reflect.documents.reader import reader_for
from langgraph_reflect.images.regions import Box

FONT = ImageFont.load_default(16)


def long_line(count, height):
    numbers = random.Random(0).sample(range(10_000, 99_999), count)
    text = " ".join(f"no {number}" for number in numbers)
    image = Image.new("RGB", (int(FONT.getlength(text)) + 60, height), "white")
    ImageDraw.Draw(image).text((30, height // 2), text, "black", FONT)
    return image, [*map(str, numbers)]


def test_all_of_1200_cells_are_found():
    image = Image.new("RGB", (1440, 1216), "white")
    for row in range(40):
        for column in range(30):
            at = 10 + 47 * column, 10 + 30 * row
            ImageDraw.Draw(image).text(at, str(10 + (row * 31 + column) % 90), "black", FONT)
    boxes = reader_for(None).engine.ocr._boxes(image, Box(0, 0, *image.size), 1)
    assert len(boxes) == 1200


def test_a_line_of_700_characters_is_read():
    image, numbers = long_line(80, 60)
    corners = [(24, 28), (image.width - 24, 28), (image.width - 24, 50), (24, 50)]
    text = reader_for(None).engine.ocr.line_at(image, corners).text
    assert text.replace("no", " ").split() == numbers


@pytest.mark.parametrize("turn", [0, 90])
def test_a_line_that_runs_through_several_bands_is_kept(turn):
    image, numbers = long_line(32, 64)
    parts = reader_for(None).parts([Picture.from_pixels(image.rotate(turn, expand=True))], "")
    text = " ".join(line.text for part in parts for line in part.sheet.lines)
    assert [each for each in numbers if each not in text] == []


def test_small_print_on_a_large_sheet_is_found():
    image, numbers = Image.new("RGB", (3200, 2000), "white"), range(40_017, 90_000, 7001)
    for n, number in enumerate(numbers):
        ImageDraw.Draw(image).text((60 + 380 * n, 60 + 240 * n), f"Item {number}", "black", FONT)
    lines = reader_for(None).engine.ocr.read(image, Box(0, 0, *image.size), most_pixels=160_000)
    assert sorted(line.text[-5:] for line in lines) == [*map(str, numbers)]
