"""A form in headless Chromium. A response is what to enter, and the observation a screenshot."""

import os
import shutil
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from langgraph_reflect.checking.records import Record
from langgraph_reflect.environments.protocol import Observation
from langgraph_reflect.errors import InputError, describe, require_extra
from langgraph_reflect.workers.threads import waited

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_WAIT_MILLISECONDS = 5000
_TICKED = {*"true yes y on 1 x checked ticked selected ✓ ✔ ☑ ☒".split()}
_UNTICKED = {"", *"false no n off 0 unchecked unticked unselected ☐".split()}
_STYLE = (
    "body { font: 18px sans-serif; margin: 24px } label { display: inline-block; width: 220px }"
    "input { font: inherit; width: 460px; padding: 6px 10px }"
)


class Form:
    """Use it in a `with` block. It needs the `browser` extra, and Chromium.

    A response is a JSON object from labels to values. Each starts from the page as it first loads,
    so only the last one counts. Nothing is ever submitted.

    Args:
        page: The address of your own form, or the labels of one to serve on loopback.
        browser: Chromium's path, if it is not on `PATH`.
    """

    def __init__(self, page: str | Sequence[str], *, browser: str | None = None) -> None:
        require_extra("browser", "playwright")
        self._browser = next(
            filter(None, map(shutil.which, [browser] if browser else _BROWSERS)), None
        )
        if self._browser is None:
            raise InputError(f"{browser or 'Chromium'} was not found: install it, or give its path")
        self._given, self._opened = page, ExitStack()
        self._page: Any = None

    def __enter__(self) -> Self:
        # Playwright's objects belong to the thread that made them, and graphs use many.
        self._thread = ThreadPoolExecutor(1)
        try:
            self._thread.submit(self._open).result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.submit(self._opened.close).result()
        self._thread.shutdown()
        self._page = None

    @property
    def picture(self) -> bytes:
        """A screenshot of the form before any action."""
        return self._run({})[0]

    def act(self, response: str) -> Observation:
        """Enter the values. The text names any field that is missing or refuses its value."""
        record = Record.within(response)
        if record is None or not isinstance(record.value, dict):
            return Observation(self.picture, "Nothing was entered: that is no JSON object.")
        return Observation(*self._run(record.value))

    def _run(self, values: Mapping[str, Any]) -> tuple[bytes, str]:
        if self._page is None:
            raise InputError("the form is not open: use it in a with block")
        return waited(self._thread.submit(self._fill, values).result)

    def _open(self) -> None:
        from playwright.sync_api import Error, sync_playwright

        self._url = self._given if isinstance(self._given, str) else self._serve(self._given)
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # for whom its sandbox cannot start
        try:
            browser = self._opened.enter_context(sync_playwright()).chromium.launch(
                executable_path=self._browser,
                chromium_sandbox=not is_root,
                args=["--disable-gpu", "--disable-quic"],
            )
            self._opened.callback(browser.close)
            page = browser.new_page(viewport={"width": 800, "height": 300})
            page.goto(self._url)
        except Error as error:
            raise InputError(f"cannot open the form: {describe(error)}") from None
        page.set_default_timeout(_WAIT_MILLISECONDS)
        self._page = page

    def _serve(self, labels: Sequence[str]) -> str:
        rows = "".join(
            f'<p><label for="f{n}">{escape(label)}</label><input id="f{n}" spellcheck="false">'
            for n, label in enumerate(labels)
        )
        page = f"<!doctype html><style>{_STYLE}</style><form>{rows}</form>".encode()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.send_response(200)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.end_headers()
                self.wfile.write(page)

            def log_message(self, *_: Any) -> None:
                pass

        server = self._opened.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self._opened.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}/"

    def _fill(self, values: Mapping[str, Any]) -> tuple[bytes, str]:
        from playwright.sync_api import Error

        self._page.goto(self._url)
        problems = []
        for label, value in values.items():
            exact = self._page.get_by_label(label, exact=True)
            field = exact if exact.count() else self._page.get_by_label(label)
            if field.count() != 1:
                problems.append(f"There is no single field called {label!r}.")
                continue
            try:
                _enter(field, value)
            except (Error, ValueError):
                problems.append(f"The field {label!r} does not take {value!r}.")
        self._page.evaluate("document.activeElement.blur()")
        return self._page.screenshot(full_page=True), " ".join(problems)


def _enter(field: Any, value: Any) -> None:
    kind = field.evaluate("field => field.type")
    if kind in ("checkbox", "radio"):
        field.set_checked(_is_ticked(value, field.get_attribute("value")))
    elif kind == "select-one":
        field.select_option(str(value))
    else:
        field.fill("" if value is None else str(value))


def _is_ticked(value: Any, own_value: str | None) -> bool:
    """What a value means for a box. Raises `ValueError` unless that is plain."""
    word = "" if value is None else str(value).strip().rstrip(".").casefold()
    if word in _UNTICKED:
        return False
    if word in _TICKED or word == (own_value or "").casefold():
        return True
    raise ValueError(word)
