"""From a file's bytes to the upright RGB picture that a person sees."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from PIL import (
    Image,
    ImageChops,
    ImageCms,
    ImageFilter,
    ImageMath,
    ImageOps,
    ImageSequence,
    UnidentifiedImageError,
)

from langgraph_reflect.errors import InputError
from langgraph_reflect.images.regions import Size
from langgraph_reflect.limits import MAX_IMAGE_PIXELS, check_image_bytes, check_pages

# Not every format that Pillow knows: it opens EPS by running Ghostscript on it.
_FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "JPEG2000", "PPM", "ICO"]
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis")
_TOO_LARGE = f"over the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels for an image"
_ORIENTATION = 0x0112
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_JUDGED_SIDE = 1000
_FAINT = 32
_A_PART = 0.1


def decode(data: bytes, name: str, frame: int = 0) -> tuple[Image.Image, str | None]:
    """The pixels, and the file's MIME type if any model would see the same in it unaided."""
    with _opened(data, name) as image:
        if frame:
            image.seek(frame)
        _check_size(image)
        plain = (
            image.format in ("JPEG", "PNG")
            and image.mode in ("RGB", "L")
            and image.getexif().get(_ORIENTATION, 1) == 1
        )
        image.load()
        plain = plain and not image.has_transparency_data
        mime_type = Image.MIME[image.format or ""] if plain else None
        _narrow_transparent_colour(image, data)
        return upright_rgb(image), mime_type


def tiff_pages(data: bytes, name: str) -> dict[int, Size]:
    """Each page's upright size by its frame, without decoding it. Other formats have none."""
    sizes: dict[int, Size] = {}
    if data.startswith((b"II", b"MM")):
        with _opened(data, name) as image:
            for frame, page in enumerate(ImageSequence.Iterator(image)):
                check_pages(frame + 1, name)
                _check_size(page)
                if not page.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
                    sizes[frame] = page.size
    return sizes


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    check_image_bytes(len(data), name)
    formats = _FORMATS
    if any(brand in data[8:32] for brand in _HEIF_BRANDS):
        if find_spec("pillow_heif") is None:
            raise InputError(f"{name}: a HEIC picture needs: pip install pillow-heif")
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats = ["HEIF"]
    try:
        yield Image.open(io.BytesIO(data), formats=formats)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{name}: {_TOO_LARGE}") from None
    except MemoryError:
        raise InputError(f"{name}: there is not enough memory to open so large an image") from None
    except UnidentifiedImageError:
        cause = "not an image in a supported format, or its header is damaged"
        raise InputError(f"{name}: {cause if data else 'the file is empty'}") from None
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{name}: the image is truncated or damaged ({cause})") from None


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise Image.DecompressionBombError


def _narrow_transparent_colour(image: Image.Image, data: bytes) -> None:
    """Pillow cuts a 16-bit RGB PNG to 8 bits, but leaves its transparent colour at 16."""
    key = image.info.get("transparency")
    if image.format == "PNG" and data[24] == 16 and isinstance(key, tuple):
        image.info["transparency"] = tuple(channel >> 8 for channel in key)


def upright_rgb(image: Image.Image) -> Image.Image:
    """May change `image` in place."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        try:
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
        except ImageCms.PyCMSError:
            converted = None  # viewers ignore a broken profile too
        image = converted or image
    if image.has_transparency_data:
        image = _flatten(image.convert("RGBA"))
    image = image if image.mode == "RGB" else image.convert("RGB")
    image.info.clear()
    return image


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Stretch to the range in use: scanners and sensors often fill only 10 or 12 of 16 bits."""
    deep = image.convert("F")
    low, high = deep.getextrema()
    assert isinstance(low, float) and isinstance(high, float)
    if low == high:
        low, high = 0, 1 if image.mode == "F" else 65535
    low = min(low, 0)
    scale = 255 / (high - low)
    grey = deep.point(lambda value: value * scale - low * scale + 0.5).convert("L")
    grey.info.clear()
    if (key := image.info.get("transparency")) is not None:
        opaque = ImageMath.lambda_eval(lambda a: (a["v"] != key) * 255, v=image.convert("I"))
        grey.putalpha(opaque.convert("L"))
    return grey


def _flatten(image: Image.Image) -> Image.Image:
    """Put the picture on white, or on a grey where white would hide a part of it.

    What meets the background is what it can hide: white inside a dark outline is safe on white.
    """
    alpha = image.getchannel("A")
    step = max(max(image.size) // _JUDGED_SIDE, 1)
    small = image.reduce(step)
    solid = small.getchannel("A").point(lambda opacity: 255 * (opacity > _FAINT))
    rim = ImageChops.subtract(solid, solid.filter(ImageFilter.MinFilter(3)))
    shades = small.convert("L").histogram(mask=rim)
    light, dark = (sum(part) > _A_PART * sum(shades) for part in (shades[235:], shades[:80]))
    page = Image.new("RGB", image.size, ("#909090" if dark else "#303030") if light else "white")
    page.paste(image, mask=alpha)
    return page
