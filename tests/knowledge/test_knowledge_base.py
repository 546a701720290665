import gzip
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from filelock import FileLock
from langchain_tests.integration_tests import RetrieversIntegrationTests

from langgraph_reflect import InputError, KnowledgeBase
from langgraph_reflect.cli.main import main
from langgraph_reflect.knowledge import Entry, connection
from langgraph_reflect.knowledge.entries import PASSAGE_CHARACTERS, passages_of
from langgraph_reflect.models import OpenClipEmbedder
from langgraph_reflect.models.presets import PRESETS
from tests.support.fakes import scene
from tests.support.knowledge import ENTRIES, Colours, Words, base_at, contents, filled, plain
from tests.support.paths import ROOT


def write(name, *rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def entry(id, text="Some text.", **more):
    return {"id": id, "title": id.title(), "text": text, **more}


def in_another_process(code):
    script = f"from tests.support.knowledge import *\n{code}"
    return subprocess.run([sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": ROOT})


@pytest.mark.parametrize(
    "text", ["Short. " * 400, "x" * 1700, "Dr. J. Smith came. " * 90, "很长的句子。" * 300]
)
def test_passages_are_bounded_and_lose_nothing(text):
    passages = passages_of(text)
    assert max(map(len, passages)) <= PASSAGE_CHARACTERS
    assert "".join("".join(passages).split()) == "".join(text.split())


def test_a_heading_joins_its_paragraph():
    assert passages_of("Diet\n\nThey eat\nfish.\n \nThey swim.") == [
        "Diet They eat fish.",
        "They swim.",
    ]


def test_search_by_picture_and_by_text(here):
    base = filled("kb")
    assert base.search(plain("lime"))[0] == dict(
        entry="frog", title="Frog", score=1, by="picture", has_picture=True
    )
    assert base.search_text("the river Tagus")[0]["entry"] == "lisbon"
    assert base.passages(["fox"], "voles")[0]["text"] == "Foxes eat voles."


def test_many_pictures_of_one_entry_do_not_crowd_out_the_others(here):
    base = filled("kb")
    base.add([Entry("ruby", "Ruby", "A gem.", [plain((255, n, 0)) for n in range(1, 60)])])
    assert [match["entry"] for match in base.search(plain((255, 30, 0)), 3)] == [
        "ruby",
        "fox",
        "frog",
    ]


class TestLangChainsSuite(RetrieversIntegrationTests):
    retriever_constructor = KnowledgeBase
    retriever_query_example = "What are the young called?"

    @pytest.fixture(autouse=True)
    def _fill(self, here):
        filled("kb")

    @property
    def retriever_constructor_params(self):
        return {"location": "kb", "embedder": Colours(), "text_embedder": Words()}


def test_indexing_again_updates_deletes_and_leaves_nothing_stale(here):
    plain("red").save("b.png")
    base = base_at("kb")
    base.index(write("other.jsonl", entry("kept")))
    first = entry("a", "One.\n\nTwo.\n\nThree.", images=["a.png", "b.png"])
    base.index(write("e.jsonl", first, entry("b", images="b.png"), entry("c", images="b.png")))
    base.embedder.seen = 0
    done = base.index(
        write("e.jsonl", entry("a", "New.", images="a.png"), entry("b", images="b.png"))
    )
    assert (done.added, done.updated, done.unchanged, done.deleted) == (0, 1, 1, 1)
    assert base.embedder.seen == 1
    assert contents(base) == {
        "a": ("A", ["New."], 1),
        "b": ("B", ["Some text."], 1),
        "kept": ("Kept", ["Some text."], 0),
    }
    plain("blue").save("b.png")
    done = base.index("e.jsonl", prune=True)
    assert (done.updated, done.deleted) == (1, 1)
    assert (base.delete("a", "never"), base.count()) == (1, 1)


def test_what_another_source_replaces_or_a_run_loses_is_reported(here):
    base = base_at("kb")
    base.index(write("e.jsonl", entry("a", images="a.png"), entry("b", "")))
    Path("e.jsonl").unlink()
    done = base.index(write("other.jsonl", entry("a", "New.")))
    assert ["e.jsonl" in done.problems[0], "now has none" in done.problems[1]] == [True, True]
    assert done.others == 1


def test_a_row_that_cannot_be_read_deletes_nothing(here):
    base = base_at("kb")
    base.index(write("e.jsonl", entry("a"), entry("b")))
    Path("e.jsonl").write_text(json.dumps(entry("a")) + '\n{"id": "b", "te\n')
    done = base.index("e.jsonl")
    assert "e.jsonl, line 2: not valid JSON" in done.problems[0]
    assert (done.left_out, done.deleted, base.count()) == (1, 0, 2)
    Path("e.jsonl").write_text("")
    with pytest.raises(InputError, match="no entries"):
        base.index("e.jsonl")
    assert base.count() == 2


def test_an_unreadable_picture_is_reported_and_its_entry_kept(here):
    Path("bad.png").write_text("not a picture")
    base = base_at("kb")
    for _ in range(2):
        done = base.index(write("e.jsonl", entry("a", images=["bad.png", "lost.png", "a.png"])))
        assert ["bad.png" in done.problems[0], "lost.png" in done.problems[1]] == [True, True]
        assert contents(base) == {"a": ("A", ["Some text."], 1)}


SAME = {"Q1": ("Café; bar", ["Line one, two.", "Three."], 1)}
TEXT = "Line one, two.\n\nThree."
OURS = {"id": "Q1", "title": "Café; bar", "text": TEXT, "images": ["a.png"]}
INFOSEEK = {"wikidata_id": "Q1", "wikipedia_title": "Café; bar", "wikipedia_content": TEXT}
SHEET = f'ID;Title;Text;Images\r\n;;;\r\nQ1;"Café; bar";"{TEXT}";a.png\r\n'


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("e.jsonl", json.dumps(OURS).encode("utf-8-sig") + b"\r\n\r\n"),
        ("e.json", json.dumps([OURS], indent=2).encode()),
        ("e.csv", SHEET.encode("utf-8-sig")),
        (
            "e.jsonl.gz",
            gzip.compress(json.dumps({**INFOSEEK, "wikipedia_image_url": None}).encode()),
        ),
        ("e.jsonl", json.dumps({**INFOSEEK, "wikipedia_image_url": "https://x/y/a.png"}).encode()),
    ],
    ids=["ours", "list", "sheet", "infoseek by id", "infoseek by address"],
)
def test_files_give_the_same_entry(here, name, data):
    Path(name).write_bytes(data)
    shutil.copy("a.png", "Q1.png")
    base = base_at("kb")
    assert not base.index(name, images=".").problems
    assert contents(base) == SAME


def test_encyclopedic_vqas_file_is_read_and_its_addresses_are_not_fetched(here):
    page = {
        "title": "Oak",
        "section_titles": ["Oak", "Empty", "Range"],
        "section_texts": ["A tree.", "", "It grows in Europe."],
        "image_urls": ["https://example.org/oak.jpg"],
    }
    Path("kb.json").write_text(json.dumps({"https://w/Oak": page}), "utf-8-sig")
    base = base_at("kb")
    assert base.index("kb.json").unfetched == 1
    passages = ["Oak: A tree.", "Range: It grows in Europe."]
    assert contents(base) == {"https://w/Oak": ("Oak", passages, 0)}


def test_a_folder_of_articles(here):
    files = {
        "otter.md": "# Sea otter\r\n\r\n## Diet\r\nEats [clams](http://x/a_(b)).\r\n",
        "fox.MD": "---\ntitle: No\n---\n![A fox](<img/red fox.png>)\n\nIt is red.",
        "plain_text.txt": "# Not\nmuch.",
        "c.md": 'C#\n==\n![[otter.png]] ![a][r] <img src="/yak/IMG_1.png?raw=1">'
        "\n\n```\na[0](b)\n```\n\n[r]: otter/x.png",
        "yak/notes.md": "Hairy.",
        "._otter.md": "\0",
    }
    pictures = ["otter.png", "Otter-2.png", "otter/x.png", "img/red fox.png", "yak/IMG_1.png"]
    for name in [*files, *pictures]:
        path = Path("wiki", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            files[name].encode("utf-8-sig") if name in files else Path("a.png").read_bytes()
        )
    Path("wiki/old.txt").write_text("Café", "utf-16")
    base = base_at("kb")
    [problem] = base.index("wiki").problems
    assert "old.txt: not UTF-8" in problem
    assert contents(base) == {
        "otter": ("Sea otter", ["Diet: Eats clams."], 3),
        "fox": ("No", ["It is red."], 1),
        "plain_text": ("plain text", ["# Not much."], 0),
        "c": ("C#", ["a[0](b)"], 3),
        "yak/notes": ("notes", ["Hairy."], 1),
    }


def test_another_embedder_and_a_newer_version_are_refused_by_name(here):
    base = filled("kb")
    with pytest.raises(InputError, match="embedder colours, not facebook/dinov2-small"):
        KnowledgeBase("kb", preset="small").add(ENTRIES)
    with base._open(write=True) as store:
        store.entries.modify(metadata={**store.manifest, "version": 2})
    with pytest.raises(InputError, match="version 2 needs a newer"):
        base.count()


def test_a_missing_knowledge_base_is_not_made_by_reading_it(here, capsys):
    assert main(["ask", "a.png", "Why?", "--kb", "typo", "--preset", "small"]) == 2
    assert "no knowledge base here" in capsys.readouterr().err
    assert main(["index", "typo.csv", "--kb", "typo"]) == 2
    assert not Path("typo").exists()


def test_a_second_writer_is_refused_and_damages_nothing(here, monkeypatch):
    base = filled("kb")
    before = contents(base)
    monkeypatch.setattr(connection, "_WAIT_SECONDS", 0.05)
    with FileLock("kb/.lock"), pytest.raises(InputError, match="another process is writing"):
        base.add([Entry("new", "New", "Text.")])
    assert contents(base) == before


def test_a_long_lived_reader_finds_what_another_process_wrote(here):
    base = filled("kb")
    assert base.search(plain("blue"))[0]["score"] < 0.5
    in_another_process("base_at('kb').add([Entry('jay', 'Jay', 'Loud.', [plain('blue')])])")
    assert base.search(plain("blue"))[0]["entry"] == "jay"


KILLED = """
import itertools, os, chromadb
calls = itertools.count(1)
def dying(write):
    def wrapper(*args, **kwargs):
        write(*args, **kwargs)
        if next(calls) == {}:
            os.kill(os.getpid(), 9)
    return wrapper
for name in ("upsert", "update", "delete"):
    setattr(chromadb.Collection, name, dying(getattr(chromadb.Collection, name)))
base_at("kb").index("e.jsonl")
"""


@pytest.mark.parametrize("writes", [1, 3, 4, 7])
def test_a_killed_run_resumes_to_the_same_results(here, writes):
    old = [entry("a", "Old one.\n\nOld two.", images="a.png"), entry("gone", images="a.png")]
    base, undisturbed = base_at("kb"), base_at("clean")
    base.index(write("e.jsonl", *old))
    undisturbed.index(write("e.jsonl", entry("a", "New words.", images="a.png"), entry("b")))
    assert in_another_process(KILLED.format(writes)).returncode == -signal.SIGKILL
    assert not any("Old" in each.page_content for each in base.invoke("Old"))
    base.index("e.jsonl")
    assert contents(base) == contents(undisturbed)
    assert base.search("a.png") == undisturbed.search("a.png")
    assert base.search_text("words") == undisturbed.search_text("words")


def test_a_chroma_server(here, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("XDG_CACHE_HOME", str(here))
    with pytest.raises(InputError, match="did not answer"):
        base_at(url).count()
    command = [Path(sys.executable).with_name("chroma"), "run", "--path", "served"]
    server = subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", str(port)],
        env={**os.environ, "ANONYMIZED_TELEMETRY": "False"},
        stdout=subprocess.DEVNULL,
    )
    try:
        for _ in range(300):
            try:
                httpx.get(f"{url}/api/v2/heartbeat")
                break
            except httpx.ConnectError:
                time.sleep(0.1)
        filled(f"{url}/zoo")
        assert base_at(f"{url}/zoo").search(plain("red"))[0]["entry"] == "fox"
        with base_at(f"{url}/zoo")._connection.open() as client:
            assert client._server._session.timeout.read == 60
        with pytest.raises(InputError, match="no knowledge base here"):
            base_at(url).count()
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """open_clip's own code, with a tiny architecture and random weights."""
    import open_clip
    import torch

    folder = tmp_path_factory.mktemp("clip")
    config = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8},
        "text_cfg": {
            "context_length": 77,
            "vocab_size": 49408,
            "width": 16,
            "heads": 1,
            "layers": 1,
        },
    }
    (folder / "tiny-clip.json").write_text(json.dumps(config))
    open_clip.add_model_config(folder)
    torch.manual_seed(0)
    model, _, transform = open_clip.create_model_and_transforms("tiny-clip")
    torch.save(model.state_dict(), folder / "weights.pt")
    _, transform = open_clip.create_model_from_pretrained("tiny-clip", str(folder / "weights.pt"))
    tokenizer = open_clip.get_tokenizer("tiny-clip")

    @torch.no_grad()
    def embed(it):
        if isinstance(it, str):
            return model.eval().encode_text(tokenizer([it]), normalize=True)[0]
        return model.eval().encode_image(transform(it)[None], normalize=True)[0]

    return f"open_clip:tiny-clip:{folder / 'weights.pt'}", embed


def test_the_papers_score_on_open_clip(here, clip):
    name, embed = clip
    base_at("kb", embedder=name).add([*ENTRIES, Entry("long", "word " * 200, "Text.")])
    found = KnowledgeBase("kb", text_embedder=Words()).search(scene())
    scores, query = {match["entry"]: match["score"] for match in found}, embed(scene())
    best = {e.id: max(float(query @ embed(i)) for i in e.images) for e in ENTRIES if e.images}
    best["lisbon"] = sum(best.values()) / 2
    for each in ENTRIES:
        expected = (best[each.id] + float(query @ embed(each.title))) / 2
        assert scores[each.id] == pytest.approx(expected, abs=1e-3)
    assert [match["score"] for match in found] == sorted(scores.values(), reverse=True)


def test_open_clip_is_never_left_with_random_weights(here, clip):
    import open_clip

    with pytest.raises(InputError, match="names no weights"):
        OpenClipEmbedder("tiny-clip", "")
    with pytest.raises(InputError, match="cannot load the model open_clip:tiny-clip:typo"):
        base_at("kb", embedder="open_clip:tiny-clip:typo").add(ENTRIES)
    assert filled("kb").count() == 3
    for preset in ("gpu", "paper"):
        assert tuple(PRESETS[preset].embedder.split(":")[1:]) in open_clip.list_pretrained()


def test_version_1_opens_whole(here):
    shutil.unpack_archive(ROOT / "tests/formats/knowledge-1.zip", "kb")
    base = base_at("kb")
    assert contents(base) == contents(filled("new"))
    assert base.search(plain("lime"))[0]["entry"] == "frog"
