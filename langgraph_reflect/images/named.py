"""Finding a picture's file by a name that may lack its ending."""

import os
from pathlib import Path

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic"),
)


def picture_named(folder: Path, name: str) -> Path | None:
    endings = ("", *PICTURE_SUFFIXES, *map(str.upper, PICTURE_SUFFIXES))
    paths = (folder / f"{name}{ending}" for ending in endings)
    return next(filter(os.path.isfile, paths), None)  # which, unlike Path's, takes any name
