"""Sizes past which input is refused."""

from langgraph_reflect.errors import InputError

LONGEST_SENTENCE = 400
"""The characters of a sentence that grammar reads."""
MAX_IMAGE_BYTES = 50_000_000
MAX_IMAGE_PIXELS = 120_000_000
MAX_IMAGES = 16
MAX_PAGES = 1_000
MAX_QUESTION_CHARACTERS = 100_000
MAX_LEAVES = 100_000
MAX_LEVELS = 32


def check_image_bytes(size: int, name: str) -> None:
    if size > MAX_IMAGE_BYTES:
        raise InputError(
            f"{name}: over the limit of {MAX_IMAGE_BYTES // 10**6} MB for an image or a PDF"
        )


def check_pages(count: int, name: str) -> None:
    if count > MAX_PAGES:
        raise InputError(f"{name}: over the limit of {MAX_PAGES:,} pages for a document")


def check_question(text: str, images: int) -> None:
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise InputError(
            f"the question has {len(text):,} characters, "
            f"over the limit of {MAX_QUESTION_CHARACTERS:,}"
        )
    if images > MAX_IMAGES:
        raise InputError(f"the question has {images} images, over the limit of {MAX_IMAGES}")
