import json
from html.parser import HTMLParser
from pathlib import Path

import pytest

from benchmarks.capable import Capable
from langgraph_reflect import LocalVLM, TraceStore, check
from langgraph_reflect.checking.short_answers import answer_claim
from langgraph_reflect.cli.main import main
from langgraph_reflect.evaluation.controls import Controls
from langgraph_reflect.evaluation.html.overview import overview_page
from langgraph_reflect.evaluation.metrics import is_right
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.evaluation.summary import Scored, accuracy_within, summarize
from langgraph_reflect.report import unchecked_report
from langgraph_reflect.report.claims import unchecked
from langgraph_reflect.testing import ScriptedModel
from tests.support.agents import DOG
from tests.support.command import row, write_rows
from tests.support.fakes import pictures_in, reflect, scene, trusting


@pytest.mark.parametrize(
    ("question", "prediction", "answer", "metric", "right"),
    [
        ("Is there a dog?", "There is no dog.", "no", "auto", True),
        ("Is there a dog?", "Yes, but not a cat.", "no", "auto", False),
        ("Is there a dog?", "There is no mention of one, so I cannot tell.", "no", "auto", True),
        ("Is there a dog?", "", "yes", "auto", False),
        ("How many dogs?", "There are two dogs.", "2", "auto", True),
        ("How many dogs?", "12", "2", "auto", False),
        ("How many dogs?", "None.", "0", "auto", True),
        ("Total?", "The total is $96.2.", "RM96.20", "auto", True),
        ("Total?", "9620", "96.20", "auto", False),
        ("Total?", "104", "100", "auto", False),
        ("Total?", "104", "100", "relaxed", True),
        ("Total?", "106", "100", "relaxed", False),
        ("When?", "2016", "2011", "relaxed", False),
        ("What was it at age 40?", "At age 40 it was 7.", "40", "auto", False),
        ("Date?", "On 25/06/18 11:18.", "25/06/18", "auto", True),
        ("Who?", "The Corner Shop.", "CORNER SHOP", "exact", True),
        ("Who?", "It is the corner shop.", "CORNER SHOP", "exact", False),
        ("Who?", "cartoon", "car", "auto", False),
        ("Where?", "Peru and Chile", "Chile&&Peru&&Bolivia", "auto", True),
        ("Where?", "Peru, Cuba", "Chile&&Peru&&Bolivia", "auto", False),
    ],
)
def test_metrics(question, prediction, answer, metric, right):
    assert is_right(question, prediction, ["something else", answer], metric) is right


def summary_of(cases):
    """Each case is a picture, a draft, an answer and a label."""
    rows = [Row(n, "Is there one?", (Path(c[0]),), (c[3],), "k") for n, c in enumerate(cases)]
    reports = {
        str(n): {**unchecked_report(c[1], "revised", ""), "answer": c[2]}
        for n, c in enumerate(cases)
    }
    return summarize(rows, reports, {}, "auto")["overall"]


def test_counts_and_popes_figures():
    fixed, broken = ("a", "no", "yes", "yes"), ("b", "no", "yes", "no")
    figures = summary_of([fixed, fixed, broken, ("c", "no", "no", "no"), ("c", "no", "no", "yes")])
    keys = ("n", "pictures", "draft_accuracy", "accuracy", "gain", "fixed", "broken", "break_rate")
    assert [figures[key] for key in keys] == [5, 3, 0.4, 0.6, 0.2, 2, 1, 0.5]
    assert list(figures["yes_no"]["answer"].values()) == pytest.approx(
        [0.6, 2 / 3, 2 / 3, 2 / 3, 0.6]
    )
    assert figures["yes_no"]["draft"]["precision"] is None


def test_the_interval_counts_pictures_and_not_rows():
    def interval(picture):
        cases = [(str(picture(n)), "no", "yes" if n < 50 else "no", "yes") for n in range(100)]
        return summary_of(cases)["gain_interval"]

    assert interval(lambda n: n) == pytest.approx([0.40, 0.60], abs=0.015)  # 1.96 * 0.05
    assert interval(lambda n: n // 10) == pytest.approx([0.2, 0.8], abs=0.015)
    assert interval(lambda n: 0) is None


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        assert not any(name.startswith("on") for name, _ in attributes)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


HOSTILE = '"><script>alert(1)</script><img src=x onerror=alert(1)>'


def assert_inert_and_whole(path):
    page = Page(path)
    assert "script" not in page.tags and HOSTILE in page.text
    assert page.addresses and all(url.startswith("data:image/jpeg") for url in page.addresses)
    return page


@pytest.fixture
def labelled(here, server):
    """The model drafts no, and then sees the thing in every tile."""
    server.reply = lambda: "Yes." if "briefly" in server.requests[-1] else f"No. {HOSTILE}"
    scene(seed=1).save("b.png")
    write_rows(
        row("cat", answers=["yes"], kind="pet"),
        row("dog", answers=["yes"], kind="pet", image="b.png"),
        row("cow", answers=["no"], kind=HOSTILE),
        row("hen"),
    )
    server.options += ["--calibration", trusting("c.json", "presence/model", model="m")]
    return ["eval", "q.jsonl", "--out", "out", *server.options]


def test_eval_scores_beside_controls_and_resumes(labelled, server, capsys):
    assert main([*labelled, "--controls", "review"]) == 0
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["overall"]["fixed"], summary["overall"]["broken"], summary["unlabelled"]) == (
        2,
        1,
        1,
    )
    assert summary["kinds"]["pet"]["gain_interval"] == [1, 1]
    assert summary["controls"]["review"]["overall"]["fixed"] == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:5] == [
        "all",
        "3",
        "33.3",
        "66.7",
        "+33.3",
    ]
    page = assert_inert_and_whole("out/report.html")
    assert "Broken: 1" in page.text and "Fixed: 2" in page.text and "svg" in page.tags

    server.requests.clear()
    assert main([*labelled, "--controls", "review", "rephrased"]) == 0
    assert server.requests == []
    assert (
        json.loads(Path("out/summary.json").read_text())["controls"]["rephrased"]["overall"][
            "fixed"
        ]
        == 2
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--min-gain 0.3 --min-accuracy 0.6 --max-break-rate 1", 0),
        ("--min-gain 0.4", 1),
        ("--min-accuracy 0.7", 1),
        ("--max-break-rate 0.5", 1),
        ("--max-break-rate 5", 2),
        ("--controls full_resolution", 2),
    ],
)
def test_the_exit_status_is_a_gate(labelled, options, status):
    assert main([*labelled, *options.split()]) == status


def test_errors_are_counted_apart(labelled, capsys):
    Path("b.png").unlink()
    assert main(labelled) == 1
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["errors"], summary["overall"]["n"]) == (1, 2)
    assert "Not scored: 1 ended in an error." in capsys.readouterr().out


def test_a_second_opinion_is_asked_once_and_never_sees_the_draft(here, server):
    write_rows(
        row("cat", answers=["yes"], draft="No, only SECRETS."),
        row("ox", answers=["no"], draft="No."),
    )
    command = ["eval", "q.jsonl", "--out", "out", "--method", "direct", *server.options]
    assert main([*command, "--controls", "second_opinion"]) == 0
    control = json.loads(Path("out/summary.json").read_text())["controls"]["second_opinion"]
    assert (control["overall"]["fixed"], control["overall"]["broken"]) == (1, 1)
    assert len(server.requests) == 2 and "SECRETS" not in "".join(server.requests)


def test_a_second_opinion_that_the_graph_took_is_not_asked_for_again(here):
    capable = Capable({"colour": "blue"}, verdict="claim")
    asked = Row(1, "What colour is the van?", (Path("a.png"),))
    measured = check("a.png", "Red.", question=asked.question, model=capable.model)
    control = Controls(ScriptedModel([]), {}, pytest.fail).second_opinion(asked, measured)
    assert (measured["answer"], control["answer"]) == ("Red.", "blue")


def test_the_grounder_alone_and_a_random_region(here):
    asked = Row(1, "Is there a dog?", (Path("a.png"),))
    measured = reflect(ScriptedModel(lambda _: "No."), asked.question, grounder=DOG, critic="small")
    model = ScriptedModel(lambda _: "No.")
    controls = Controls(model, {"critic": "small", "grounder": DOG}, pytest.fail)
    assert (measured["answer"], controls.grounder(asked, measured)["answer"]) == ("No.", "Yes.")
    astray = controls.random_region(asked, measured)
    assert (
        astray["regions"]
        == controls.random_region(asked, measured)["regions"]
        != measured["regions"]
    )
    assert {each["source"] for each in astray["steps"][0]["evidence"]} == {"whole", "crop"}
    assert pictures_in(model.calls[-1])[0].size != (400, 300)


def test_full_resolution_lifts_the_cap(here, tiny):
    model = LocalVLM(tiny("Qwen3-VL"), max_visual_tokens=8, max_tokens=1)
    controls = Controls(model, {}, pytest.fail)
    asked, measured = Row(1, "?", (Path("a.png"),)), unchecked_report("x", "skipped", "")
    text_only = controls.model.invoke("?").usage_metadata["input_tokens"]
    tokens = controls.full_resolution(asked, measured)["usage"]["input_tokens"]
    assert tokens - text_only - 2 == round(400 / 32) * round(300 / 32)


def test_ask_and_traces_write_pages(labelled, server, capsys):
    assert (
        main(
            [
                "ask",
                "a.png",
                "Is there a dog?",
                "--html",
                "a.html",
                "--traces",
                "t",
                *server.options,
            ]
        )
        == 0
    )
    assert "Round 1" in assert_inert_and_whole("a.html").text
    [trace_id] = TraceStore("t").ids()
    assert main(["traces", "show", trace_id, "--traces", "t", "--html", "b.html"]) == 0
    assert Path("b.html").read_bytes() == Path("a.html").read_bytes()
    assert capsys.readouterr().out.splitlines()[-1] == f"answer    Yes. {HOSTILE}"

    path = Path(f"t/runs/{trace_id}.jsonl")
    path.write_bytes(path.read_bytes()[:-50])
    assert main(["traces", "list", "--traces", "t"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:3] == [trace_id, "unfinished", "Is"]
    assert main(["traces", "show", trace_id, "--traces", "t", "--html", "b.html"]) == 0
    assert "Round 1" in assert_inert_and_whole("b.html").text


def test_a_control_is_held_to_as_few_breaks_by_its_surest_changes():
    def changed(confidence, change):
        return Scored(None, {"confidence": confidence}, change < 0, change > 0)

    scored = [changed(0.9, 1), changed(0.8, -1), changed(0.7, 1), changed(0.6, 1), changed(0.5, -1)]
    assert [accuracy_within(scored, most) for most in (0, 1, 2)] == [0.6, 0.8, 0.8]
    unscored = [changed(None, each) for each in (1, 1, 1, 1, -1, -1)]
    assert accuracy_within(unscored, 1) == 0.5


def test_the_calibration_error_is_of_what_was_delivered_and_is_plotted(here):
    rows, reports = [], {}
    # Four kept at 0.95, of which two are right, and four corrected at 0.75, of which three are.
    for n, label in enumerate(["no", "no", "yes", "yes", "yes", "yes", "yes", "no"]):
        rows.append(Row(n, "Is there a dog?", (Path(f"{n}.png"),), answers=(label,)))
        claim = unchecked(answer_claim("c1", rows[-1].question, "No.", [0, 3]))
        claim |= {"confidence": 0.95} if n < 4 else {"confidence": 0.75, "correction": True}
        report = unchecked_report("No.", "confirmed" if n < 4 else "revised", "")
        reports[str(n)] = {**report, "claims": [claim], "answer": "No." if n < 4 else "Yes."}
    summary = {**summarize(rows, reports, {}, "auto"), "settings": {}}
    assert summary["reliability"]["error"] == pytest.approx((0.45 + 0) / 2)
    Path("r.html").write_bytes(overview_page("", summary, [], None))
    text = Page("r.html").text
    assert "4 claims at 0.95: 50% right" in text and "2 of 4 (50.0 %) confirmed" in text
