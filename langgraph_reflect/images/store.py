"""A folder that turns a content hash back into a picture, in any process."""

import contextlib
import os
import re
from functools import cache
from pathlib import Path

import platformdirs

from langgraph_reflect.cache import ByteCache
from langgraph_reflect.errors import InputError
from langgraph_reflect.files import write_whole
from langgraph_reflect.images.picture import Picture

_SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg"}
_DEFAULT_MAX_BYTES = 2 * 10**9
_decoded = ByteCache[Picture](512 * 2**20, lambda picture: picture.nbytes)


class ImageStore:
    """Each picture is one file, named by its SHA-256. Any number of writers may share the folder.

    Past `max_bytes`, the pictures that were used longest ago are deleted.
    """

    def __init__(self, folder: str | os.PathLike[str], max_bytes: int | None = None) -> None:
        self.folder = Path(folder)
        self.max_bytes = max_bytes
        self._bytes_until_prune = 0

    @classmethod
    def default(cls) -> "ImageStore":
        """Where graphs keep pictures, so that their state holds only hashes."""
        return _bounded_store(os.environ.get("LANGGRAPH_REFLECT_IMAGES"))

    def put(self, picture: Picture) -> str:
        path = self.folder / (picture.hash + _SUFFIXES[picture.mime_type])
        try:
            os.utime(path)
        except FileNotFoundError:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._make_room(len(picture.data))
            write_whole(path, picture.data)
        _decoded.get(picture.hash, lambda: picture)
        return picture.hash

    def get(self, sha256: str) -> Picture:
        path = self.path(sha256)
        return _decoded.get(sha256, lambda: Picture.open(path))

    def path(self, sha256: str) -> Path:
        if re.fullmatch("[0-9a-f]{64}", sha256):
            for suffix in _SUFFIXES.values():
                if (path := self.folder / (sha256 + suffix)).exists():
                    return path
        raise InputError(f"no picture {sha256[:64]!r} in {self.folder}")

    def delete(self, sha256: str) -> None:
        with contextlib.suppress(InputError, FileNotFoundError):
            self.path(sha256).unlink()

    def _make_room(self, size: int) -> None:
        self._bytes_until_prune -= size
        if self.max_bytes is None or self._bytes_until_prune > 0:
            return
        # Listing the folder is slow, so free a tenth of it and look again once that is used.
        self._bytes_until_prune = self.max_bytes // 10
        files = []
        for path in self.folder.glob("[0-9a-f]" * 64 + ".*"):
            with contextlib.suppress(FileNotFoundError):  # another writer is pruning too
                files.append((path.stat(), path))
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            size += status.st_size
            if size > self.max_bytes - self._bytes_until_prune:
                path.unlink(missing_ok=True)


def recalled(sha256: str) -> Picture:
    """From the default store. One that is still in memory costs no look at the disk."""
    return _decoded.find(sha256) or ImageStore.default().get(sha256)


@cache
def _bounded_store(folder: str | None) -> ImageStore:
    usual = platformdirs.user_cache_path("langgraph-reflect") / "images"
    return ImageStore(folder or usual, _DEFAULT_MAX_BYTES)
