"""The one form that a picture takes inside the package."""

import base64
import hashlib
import io
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from langgraph_reflect.cache import cached_property
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.decode import decode, upright_rgb
from langgraph_reflect.images.regions import Box, Region, Size
from langgraph_reflect.limits import MAX_IMAGE_BYTES, check_image_bytes

# What every hosted model accepts, also among many pictures. 3.7 MB is under 5 MB in base64.
MODEL_SIDE = 2000
_MODEL_BYTES = 3_700_000
_SENDABLE = 5 * 2**20
_LOSSLESS_PIXELS = 1_200_000
_CROP_SIDE = 448
_MOST_ZOOM = 8


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright RGB pixels, with a PNG or JPEG file that holds them."""

    pixels: Image.Image
    data: bytes = field(repr=False)
    mime_type: str

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "image") -> "Picture":
        """A plain PNG or JPEG keeps its bytes, and so its hash. Anything else is converted."""
        pixels, mime_type = decode(data, name)
        if mime_type:
            return cls(pixels, data, mime_type)
        # A photo that a provider would have taken must not outgrow its limit by being turned.
        return cls.from_pixels(pixels, _MODEL_BYTES if len(data) <= _SENDABLE else MAX_IMAGE_BYTES)

    @classmethod
    def from_pixels(cls, pixels: Image.Image, most_bytes: int = MAX_IMAGE_BYTES) -> "Picture":
        """`pixels` must be RGB. Large pictures are kept as JPEG, if possible in `most_bytes`."""
        file = io.BytesIO()
        if pixels.width * pixels.height <= _LOSSLESS_PIXELS or max(pixels.size) > 65_500:
            pixels.save(file, "PNG", compress_level=1)
            return cls(pixels, file.getvalue(), "image/png")
        for quality in (93, 85, 75, 60, 40):
            file = io.BytesIO()
            pixels.save(file, "JPEG", quality=quality)
            if file.tell() <= most_bytes:
                break
        # Decoded again, so that one hash means the same pixels in every process.
        return cls.from_bytes(file.getvalue())

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Picture":
        """From a file. Raises `InputError` if that is no picture."""
        return cls.from_bytes(read_image_file(path), str(path))

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def size(self) -> Size:
        """Width and height, once it is upright."""
        return self.pixels.size

    @property
    def bounds(self) -> Box:
        """The box around all of it."""
        return Box(0, 0, *self.size)

    @property
    def nbytes(self) -> int:
        """The memory that it holds."""
        return 4 * self.bounds.area + len(self.data)

    def region(self, label: str, box: Box, score: float | None = None) -> Region:
        """A box on this picture, in the form that reports and findings hold."""
        score = None if score is None else round(score, 5)
        return Region(label=label, score=score, image=self.hash, box=list(box))

    def crop(self, box: Box) -> "Picture":
        """Cut from the full-resolution pixels, and only then bring to a size that models take."""
        if box == self.bounds:
            return self
        return reduced_for_model(self.pixels.crop(box))

    def for_model(self) -> "Picture":
        """Itself, or a smaller copy if it is more than a provider takes."""
        fits = max(self.size) <= MODEL_SIDE and len(self.data) <= _MODEL_BYTES
        return self if fits else self._reduced

    @cached_property
    def _reduced(self) -> "Picture":
        return reduced_for_model(self.pixels)

    def block(self) -> dict[str, Any]:
        """LangChain's standard content block."""
        encoded = base64.b64encode(self.data).decode()
        return {"type": "image", "base64": encoded, "mime_type": self.mime_type}


def read_image_file(path: str | os.PathLike[str]) -> bytes:
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path}: is a folder, not an image")
        check_image_bytes(status.st_size, str(path))
        with Path(path).open("rb") as file:
            return file.read(MAX_IMAGE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def reduced_for_model(pixels: Image.Image) -> Picture:
    return Picture.from_pixels(shrink(pixels, MODEL_SIDE), _MODEL_BYTES)


def enlarged(picture: Picture, box: Box) -> Picture:
    """A crop that a model will give many tokens. JPEG is the quickest to write."""
    zoom = min(max(_CROP_SIDE / max(box.width, box.height), 1), _MOST_ZOOM)
    size = round(box.width * zoom), round(box.height * zoom)
    pixels = shrink(picture.pixels.crop(box).resize(size, Image.Resampling.BILINEAR), MODEL_SIDE)
    pixels.save(file := io.BytesIO(), "JPEG", quality=92)
    return Picture(Image.open(file), file.getvalue(), "image/jpeg")  # decoded only if it is used


def shrink(image: Image.Image, longest_side: float) -> Image.Image:
    scale = longest_side / max(image.size)
    if scale >= 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)


ImageLike = str | os.PathLike[str] | bytes | Image.Image | Picture


def load_picture(image: ImageLike) -> Picture:
    """Raises `InputError`, naming the file and the cause, for anything that is not a picture."""
    if isinstance(image, Picture):
        return image
    if isinstance(image, Image.Image):
        return Picture.from_pixels(upright_rgb(image.copy()))
    return Picture.from_bytes(image) if isinstance(image, bytes) else Picture.open(image)
