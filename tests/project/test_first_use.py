"""Threads that use something for the first time together neither deadlock nor build it twice."""

import ast
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import langgraph_reflect
from langgraph_reflect.cache import cached_property, shared
from langgraph_reflect.documents.ocr import Ocr
from langgraph_reflect.images.regions import Box
from tests.support.pages import scan


def test_one_thread_reads_a_scan_while_another_asks_for_the_alphabet():
    ocr, results = Ocr(), {}
    pixels = scan("Total 9.90")
    is_inside, has_asked = threading.Event(), threading.Event()

    class Announcing:
        """The lock, which lets the reader go on only once the other thread has come for it."""

        def __init__(self, lock):
            self.lock = lock

        def __enter__(self):
            if threading.current_thread().name == "known":
                has_asked.set()
            self.lock.__enter__()
            is_inside.set()
            has_asked.wait(30)

        def __exit__(self, *error):
            self.lock.__exit__(*error)

    ocr._lock = Announcing(ocr._lock)
    jobs = {
        "read": lambda: results.update(lines=ocr.read(pixels, Box(0, 0, *pixels.size))),
        "known": lambda: is_inside.wait(30) and results.update(known=ocr.known),
    }
    threads = [threading.Thread(target=job, name=name, daemon=True) for name, job in jobs.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    assert "9" in results["known"] and "9.90" in results["lines"][0].text


def test_threads_compute_together_and_all_get_one_object():
    together = threading.Barrier(4, timeout=30)

    def build(*_):
        together.wait()
        return object()

    class Page:
        words = cached_property(build)

    page, named = Page(), shared(build)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: page.words, range(4)))) == 1
        assert len(set(pool.map(named, ["detector"] * 4))) == 1
        assert len(set(pool.map(lambda _: Page().words, range(4)))) == 4
    assert page.words is page.words


def test_no_module_uses_the_cached_property_that_locks():
    using = [
        path.name
        for path in Path(langgraph_reflect.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module == "functools"
        if "cached_property" in [each.name for each in node.names]
    ]
    assert not using, "import it from langgraph_reflect.cache"
