"""A folder that turns a content hash back into a picture, in any process."""

import contextlib
import os
import re
from functools import cache
from pathlib import Path

import platformdirs

from langgraph_reflect.cache import ByteCache
from langgraph_reflect.errors import InputError
from langgraph_reflect.files import make_folder, write_whole
from langgraph_reflect.images.attached import Attached, load_attached
from langgraph_reflect.images.document import PDF, TIFF, Document, Page
from langgraph_reflect.images.picture import Picture

_SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg", PDF: ".pdf", TIFF: ".tiff"}
_NAME = re.compile("([0-9a-f]{64})(?:-[1-9][0-9]{0,3})?")
_DEFAULT_MAX_BYTES = 2 * 10**9
_decoded = ByteCache[Attached](512 * 2**20, lambda picture: picture.nbytes)


class ImageStore:
    """Each picture or document is a file, named by its SHA-256. Writers may share the folder.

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

    def put(self, picture: Attached) -> str:
        """Gives its hash. A page is kept as its whole document."""
        kept = picture.document if isinstance(picture, Page) else picture
        path = self.folder / (kept.hash + _SUFFIXES[kept.mime_type])
        try:
            os.utime(path)
        except FileNotFoundError:
            make_folder(self.folder)
            self._make_room(len(kept.data))
            write_whole(path, kept.data)
        _decoded.get(kept.hash, lambda: kept)
        return picture.hash

    def get(self, sha256: str) -> Picture:
        """A picture, or a page of a document."""
        attached = self.attached(sha256)
        return attached.pages[0] if isinstance(attached, Document) else attached

    def attached(self, sha256: str) -> Attached:
        """The picture or the whole document with this hash."""
        path = self.path(sha256)
        return _named(sha256, _decoded.get(path.stem, lambda: load_attached(path)))

    def path(self, sha256: str) -> Path:
        """Its file. Raises `InputError` if the store lacks it."""
        if named := _NAME.fullmatch(sha256):
            for suffix in _SUFFIXES.values():
                if (path := self.folder / (named[1] + suffix)).exists():
                    return path
        raise InputError(f"no picture {sha256[:64]!r} in {self.folder}")

    def delete(self, sha256: str) -> None:
        """Remove its file, if there is one."""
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
    known = _decoded.find(sha256[:64])
    found = known and _named(sha256, known)
    return found if isinstance(found, Picture) else ImageStore.default().get(sha256)


def _named(name: str, attached: Attached) -> Attached:
    if not (number := name.partition("-")[2]):
        return attached
    if not isinstance(attached, Document) or int(number) > len(attached.pages):
        raise InputError(f"no page {number} in {attached.hash}")
    return attached.pages[int(number) - 1]


@cache
def _bounded_store(folder: str | None) -> ImageStore:
    usual = platformdirs.user_cache_path("langgraph-reflect") / "images"
    return ImageStore(folder or usual, _DEFAULT_MAX_BYTES)
