"""Reaching Chroma safely: in a folder that processes take turns at, or on a server."""

import base64
import hashlib
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol

import httpx
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from langgraph_reflect.cache import shared
from langgraph_reflect.errors import InputError, require_extra
from langgraph_reflect.files import require_writable
from langgraph_reflect.workers.threads import QueueLock

_WAIT_SECONDS = 5
_SERVER_SECONDS = 60
_SPARE_BYTES = 128 * 2**20


class Connection(Protocol):
    place: str
    prefix: str
    """What the collections' names begin with."""

    def open(self, *, write: bool = False) -> AbstractContextManager[Any]:
        """A Chroma client, for as long as the block lasts."""

    def require_room(self) -> None:
        """Before each write. Chroma rewrites its index in place, so a full disk would ruin it."""


def connect(location: str) -> Connection:
    if location.startswith(("http://", "https://")):
        return Server(location)
    return _folder(Path(location).expanduser().resolve())


def nothing_at(place: str) -> InputError:
    return InputError(f"{place}: there is no knowledge base here: make one with index")


class Folder:
    """Two processes in one folder damage its index, and one does not see what the other wrote."""

    prefix = "knowledge"

    def __init__(self, path: Path) -> None:
        self.place, self._path = str(path), path
        self._threads = QueueLock()
        self._processes = FileLock(path / ".lock")
        self._client: Any = None
        self._stamp = ""

    @contextmanager
    def open(self, *, write: bool = False) -> Iterator[Any]:
        require_extra("knowledge", "chromadb")
        stamp = self._path / ".written"
        if write:
            require_writable(self._path)
        elif not stamp.exists():
            raise nothing_at(self.place)
        with self._threads, _holding(self._processes, self.place):
            if self._client and not (stamp.exists() and stamp.read_text() == self._stamp):
                self._client.close()
                self._client = None
            if write:
                self.require_room()
                # First, so that even a writer that is killed makes the others reopen.
                stamp.write_text(uuid.uuid4().hex)
            self._stamp = stamp.read_text()
            import chromadb

            try:
                self._client = self._client or chromadb.PersistentClient(self._path, _settings())
                yield self._client
            except chromadb.errors.InternalError as error:
                self._stamp = "failed"  # after a failed write, the client's next call never returns
                raise OSError(
                    f"{self.place}: Chroma failed, perhaps because the disk is full: {error}"
                ) from error

    def require_room(self) -> None:
        needed = _SPARE_BYTES + sum(each.stat().st_size for each in self._path.glob("*/*.pickle"))
        if shutil.disk_usage(self._path).free < needed:
            raise InputError(
                f"{self.place}: the disk is full: writing needs {needed // 2**20} MiB free"
            )


_folder = shared(Folder)  # Chroma itself keeps one system for each path in a process


class Server:
    """The address's path, if it has one, names the knowledge base."""

    def __init__(self, url: str) -> None:
        self._url = httpx.URL(url)
        self.prefix = self._url.path.strip("/") or "knowledge"
        self.place = str(self._url.copy_with(userinfo=b""))
        if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9_-]*", self.prefix):
            raise InputError(
                f"{self.place}: a knowledge base's name has only letters, digits, _ and -"
            )
        self._client: Any = None

    @contextmanager
    def open(self, *, write: bool = False) -> Iterator[Any]:
        try:
            self._client = self._client or self._reach()
            if not write:
                yield self._client
                return
            locks = user_cache_path("langgraph-reflect") / "locks"
            name = hashlib.sha256(f"{self._url.netloc!r}{self.prefix}".encode()).hexdigest()
            with _holding(FileLock(locks / name), self.place):
                yield self._client
        except httpx.HTTPError as error:
            raise InputError(f"{self.place}: the Chroma server did not answer ({error})") from None

    def require_room(self) -> None:
        """A server's disk cannot be seen from here."""

    def _reach(self) -> Any:
        require_extra("knowledge", "chromadb")
        import chromadb

        # Chroma's client waits for ever, and has no setting for that.
        url, secure = self._url, self._url.scheme == "https"
        headers = _credentials(url)
        heartbeat = url.copy_with(path="/api/v2/heartbeat", userinfo=b"")
        httpx.get(heartbeat, headers=headers, timeout=_WAIT_SECONDS).raise_for_status()
        port = url.port or (443 if secure else 80)
        client: Any = chromadb.HttpClient(url.host, port, secure, headers, settings=_settings())
        client._server._session.timeout = _SERVER_SECONDS
        return client


def _credentials(url: httpx.URL) -> dict[str, str]:
    """`user:password@` is HTTP's basic scheme, and `token@` alone a bearer token."""
    if url.password:
        pair = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        return {"Authorization": f"Basic {pair}"}
    return {"Authorization": f"Bearer {url.username}"} if url.username else {}


@contextmanager
def _holding(lock: FileLock, place: str) -> Iterator[None]:
    try:
        held = lock.acquire(timeout=_WAIT_SECONDS)
    except Timeout:
        raise InputError(
            f"{place}: another process is writing this knowledge base: try again when it is done"
        ) from None
    with held:
        yield


def _settings() -> Any:
    from chromadb.config import Settings

    return Settings(anonymized_telemetry=False)
