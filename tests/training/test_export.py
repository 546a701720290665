import json
from pathlib import Path

import pytest

from langgraph_reflect import InputError, Prompts, TraceStore, create_cimr, image_message
from langgraph_reflect.cli.main import main
from langgraph_reflect.environments import Observation, Tabletop
from langgraph_reflect.graphs.mirror.format import read_turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.training.data.corrections import Corrections
from langgraph_reflect.training.data.dataset import Export
from langgraph_reflect.training.data.mr2ag_it import Mr2agIt
from langgraph_reflect.training.data.teachers import ChatTeacher
from tests.support.fakes import FixedGrounder
from tests.support.knowledge import filled
from tests.support.training import FOUND, exported, log, mirror_data, mr2ag_data, picture, reflectv

pytestmark = pytest.mark.usefixtures("here")
DOG = "Is there a dog?"


def rows(export, split="train"):
    return [(sample.task, sample.completion) for sample in export.samples(split)]


def test_a_wrong_draft_is_only_ever_context():
    doubt, revised, first = mirror_data().samples("train")
    assert (first.completion, first.fields["ends"]) == ("<answer>Yes.</answer>", False)
    assert doubt.turns[-1] == ("assistant", ["<answer>No.</answer>"])
    turn = read_turn(doubt.turns[-1].parts[0] + doubt.completion)
    assert turn.think == 'I may have missed "dog". I should search for it.'
    assert turn.request["anchor"] == "dog" and "No." not in doubt.completion
    assert read_turn(revised.completion) == ("Yes.", "The marks fit my answer.", None)
    assert len({*revised.hashes}) == 2


@pytest.mark.parametrize(
    ("question", "right", "grounder", "reason"),
    [
        (DOG, "yes", FixedGrounder(status="unsupported"), "no grounder could look"),
        ("What is the total?", "4.50", None, "no look was asked for"),
    ],
)
def test_a_failed_chain_collapses_to_the_right_answer(question, right, grounder, reason):
    log("traces", question, "No.", right)
    export = exported(reflectv(grounder) if grounder else reflectv())
    [(_, said)] = rows(export)
    assert read_turn(said).answer.lower().strip(".") == right and not read_turn(said).request
    assert export.summary["filtered"] == {f"collapsed to one turn: {reason}": 1}


@pytest.mark.parametrize(
    ("question", "right", "grounder", "task", "said"),
    [
        (
            DOG,
            "yes",
            FixedGrounder(),
            "answer despite a missing mark",
            ("Yes.", "The tool missed it."),
        ),
        (DOG, "no", FOUND, "dismiss a wrong mark", ("No.", "The marks are wrong.")),
        (
            "How many dogs are there?",
            "2",
            FOUND,
            "dismiss a wrong mark",
            ("2", "The marks are wrong."),
        ),
    ],
)
def test_the_turn_after_a_misleading_look_says_so(question, right, grounder, task, said):
    log("traces", question, right, right)
    _, last = rows(exported(reflectv(grounder)))
    assert (last[0], read_turn(last[1])) == (task, (*said, None))


@pytest.mark.parametrize("close_ups", [False, True])
def test_an_absent_thing_is_also_shown_a_wrong_mark(close_ups):
    log("traces", DOG, "No.", "no")
    export = exported(reflectv(FixedGrounder(), wrong_marks=1, close_ups=close_ups))
    _, plain, misled, _ = export.samples("train")
    assert plain.turns[:-1] == misled.turns[:-1] and not plain.turns[-1].pictures
    [_], legend = misled.turns[-1].pictures, misled.turns[-1].parts[-1]
    assert ("This is the likeliest" in legend) == close_ups
    assert ("mirror-close-ups" in export.summary["formats"]) == close_ups
    assert read_turn(misled.completion) == ("No.", "The marks are wrong.", None)


@pytest.mark.parametrize(("right", "last"), [("yes", "Yes."), ("no", "No.")])
def test_the_first_answer_does_not_tell_whether_a_mark_is_right(right, last):
    log("traces", DOG, last, right)
    _, *after_marks = exported(reflectv(wrong_marks=1)).samples("train")
    firsts = {read_turn(each.turns[-2].parts[0])[:2] for each in after_marks}
    assert firsts == {
        ("Yes.", 'I may have imagined "dog". I should search for it.'),
        ("No.", 'I may have missed "dog". I should search for it.'),
    }
    assert [read_turn(each.completion).answer for each in after_marks] == [last, last]
    assert after_marks[0].hashes == after_marks[1].hashes


def review(score, anchor=None):
    return [{"score": score, "feedback": "You missed it.", "anchor": anchor}, "I missed it."]


def test_a_chat_teacher_doubts_the_opposite_first_answer_in_its_own_words():
    log("traces", DOG, "No.", "yes")
    other = {"score": 7, "feedback": "Make sure.", "anchor": "dog"}, "I will make sure."
    model = ScriptedModel([*review(3, "dog"), "yes", *review(10), *other])
    export = exported(reflectv(teacher=ChatTeacher(Chat(model), Prompts()), wrong_marks=1))
    *_, twin = export.samples("train")
    assert read_turn(twin.turns[-2].parts[0])[:2] == ("Yes.", "I will make sure.")
    assert len(model.calls) == 7


@pytest.mark.parametrize(
    ("script", "student", "reason"),
    [
        ([*review(3, "dog"), "yes", *review(6, "tail"), "Yes.", *review(10)], ["No", "Yes"], None),
        ([*review(3, "dog"), "yes", *review(3, "tail"), "yes", *review(10)], ["No", "Yes"], "rise"),
        ([*review(3, "dog"), "yes", *review(9)], ["Yes"], "rise"),
        ([*review(3, "dog"), "yes", *review(10)], ["No"], "last answer is wrong"),
    ],
)
def test_a_chat_teachers_dialogue_is_filtered(script, student, reason):
    log("traces", DOG, "No.", "yes")
    teacher = ChatTeacher(Chat(ScriptedModel(script)), Prompts())
    export = exported(reflectv(teacher=teacher, student=Chat(ScriptedModel(student))))
    if reason:
        assert reason in next(iter(export.summary["filtered"])) and len(rows(export)) == 1
    else:
        tasks = [task for task, _ in rows(export)]
        assert tasks == ["doubt a wrong answer"] * 2 + ["answer after a look", "answer first"]
        assert "You missed" not in Path("data/train/metadata.jsonl").read_text()


@pytest.mark.parametrize(("long", "short", "wanted"), [(8, 0, (6, 2)), (3, 5, (3, 1))])
def test_the_mix_comes_out_at_rho(long, short, wanted):
    for n in range(long + short):
        log("traces", DOG if n < long else "What is it?", "No." if n < 6 else "Yes.", "yes", n)
    tasks = exported(reflectv(rho=0.75)).summary["tasks"]["train"]
    assert (tasks["answer after a look"], tasks["answer at once"]) == wanted
    assert "answer and doubt" not in tasks


def test_no_picture_is_on_both_sides():
    for n in range(12):
        log("traces", DOG, "No.", "yes", n)
        log("traces", "Is there a cat?", "No.", "yes", [picture(n), picture(n - n % 2)])
    export = exported(reflectv(), held_out=0.3)
    train, held = (
        {h for s in export.samples(x) for h in s.hashes} for x in export.summary["tasks"]
    )
    assert train and held and train.isdisjoint(held)


def test_a_models_labels_are_kept_apart_and_every_drop_is_counted():
    log("traces", DOG, "No.", "yes", 0)
    log("traces", DOG, "No.", "yes", 0)
    log("traces", DOG, "No.", "yes", 1, by="model")
    log("traces", DOG, "No.", image=2)
    log("traces", DOG, "No.", image=3, thumb="down")
    lost = TraceStore("traces").read(log("traces", DOG, "No.", "yes", 4))
    TraceStore("traces").images.delete(lost.of_type("start")[0]["images"][0])
    summary = exported(reflectv()).summary
    assert summary["labelled_by"] == {"person": 3}
    assert summary["filtered"] == {
        "an example repeats another": 3,
        "labelled only by a model": 1,
        "not labelled": 1,
        "the right answer is not known": 1,
        "a picture is missing from the traces": 1,
    }
    assert exported(reflectv(), labellers=["model"]).summary["labelled_by"] == {"model": 3}


def test_an_export_resumes_without_asking_the_teacher_again():
    for n in range(2):
        log("traces", DOG, "Yes.", "yes", n)
    failing = ScriptedModel([*review(10), ConnectionError()])
    with pytest.raises(ConnectionError):
        exported(reflectv(teacher=ChatTeacher(Chat(failing), Prompts())))
    with pytest.raises(InputError, match="not a finished export"):
        Export.open(Path("data"))
    teacher = ChatTeacher(Chat(ScriptedModel(review(10))), Prompts())
    assert len(rows(exported(reflectv(teacher=teacher)))) == 2


def test_an_export_never_replaces_other_files(capsys):
    log("traces", DOG, "No.", "yes")
    Path("mine/train").mkdir(parents=True)
    with pytest.raises(InputError, match="holds other files"):
        exported(reflectv(), out="mine")
    assert main(["export", "cimr", "--traces", "traces", "--out", "data"]) == 2
    assert "no example came of 1 traces: nothing was carried out (1)" in capsys.readouterr().err


def test_datasets_and_trl_read_an_export(tiny):
    import datasets
    from transformers import AutoProcessor
    from trl.trainer.sft_trainer import DataCollatorForVisionLanguageModeling

    mirror_data(4, held_out=0.25)
    loaded = datasets.load_dataset("data", cache_dir="cache")
    assert loaded.num_rows == {"train": 9, "validation": 3}
    row = loaded["train"][1]
    processor = AutoProcessor.from_pretrained(tiny("Qwen2.5-VL"))
    labels = DataCollatorForVisionLanguageModeling(processor, completion_only_loss=True)([row])
    learnt = processor.decode([each for each in labels["labels"][0].tolist() if each >= 0])
    assert len(row["images"]) == 2 and learnt.startswith("<answer>Yes.</answer>")


def test_mr2ag_it_has_evidence_a_hard_negative_and_both_decisions():
    samples = {sample.task: sample for sample in mr2ag_data().samples("train")}
    assert samples["retrieve"].completion == "[Retrieval]"
    assert samples["answer with no retrieval"].completion == "[No Retrieval] Yes."
    evidence, negative = samples["answer from evidence"], samples["reject"]
    assert (evidence.completion, negative.completion) == ("[Relevant] voles", "[Irrelevant]")
    [shown], [rejected] = evidence.turns, negative.turns
    assert shown.pictures and "eat voles" in shown.parts[-1] and "kits" in rejected.parts[-1]
    ended = {task for task, sample in samples.items() if sample.fields["ends"]}
    assert ended == {"answer from evidence", "answer with no retrieval"}


def test_mr2ag_it_takes_text_only_questions_and_a_teachers_word():
    log("traces", "Do foxes hunt?", "No.", "yes", None, entry="fox")
    log("traces", "Who?", "No.", "me", None, entry="wolf")
    base = filled("kb")
    with pytest.raises(InputError, match=r"no paragraph is evidence \(1\), its entry is not in"):
        exported(Mr2agIt(base, Prompts()))
    teacher = Chat(ScriptedModel(lambda m: "yes" if "voles" in m[0].text else "no"))
    export = exported(Mr2agIt(base, Prompts(), teacher=teacher), settings={"teacher": "t"})
    assert rows(export) == [("answer from evidence", "[Relevant] Yes."), ("reject", "[Irrelevant]")]


@pytest.mark.parametrize(
    "reply, target",
    [("Mostly voles.", "Mostly voles."), ("Grass.", "voles"), ("Not voles.", "voles")],
)
def test_mr2ag_it_keeps_a_students_wording_only_if_it_is_right(reply, target):
    log("traces", "What do foxes eat?", "Grass.", "voles", None, entry="fox")
    student = Chat(ScriptedModel(lambda m: reply if "eat voles" in m[0].text else "No idea."))
    export = exported(Mr2agIt(filled("kb"), Prompts(), student=student))
    assert rows(export)[0] == ("answer from evidence", f"[Relevant] {target}")


@pytest.mark.parametrize("family", ["placement", "selection", "counting"])
def test_cimrs_examples_are_the_calls_that_the_graph_would_make(server, family):
    """A model that knows the examples by heart, and errs as they do, is never asked otherwise."""
    server.reply = lambda: "No idea."
    logging = ["--traces", "traces", "--label-by", "simulator", "--max-rounds", "1"]
    assert main(["run", "tabletop", "--limit", "3", "--out", "o", *logging, *server.options]) == 0
    assert main(["export", "cimr", "--traces", "traces", "--out", "data", "--held-out", "0"]) == 0
    table = Tabletop(family, 0)
    samples = Export.open(Path("data")).samples("train")
    own = [s for s in samples if s.fields["question"] == table.instruction]
    refine = next(sample for sample in own if sample.task == "refine")
    known = {str([t.message().content for t in s.turns]): s.completion for s in own}
    model = ScriptedModel(lambda messages: known[str([m.content for m in messages])])
    graph = create_cimr(model, environment=table, critic="small").compile()
    asked = image_message(table.picture, table.instruction)
    report = graph.invoke({"messages": [asked], "draft": refine.turns[1].parts[0]})["reflection"]
    assert report["reason"] == "response 2 meets every constraint"
    assert (report["status"], report["rounds"], table.succeeded) == ("revised", 2, True)


@pytest.mark.parametrize("family", ["placement", "selection", "counting"])
def test_a_scenes_other_tasks_are_solved_by_what_is_on_the_table(family):
    for seed in range(20):
        table = Tabletop(family, seed)
        things, tasks = table._things, table.other_tasks()
        assert tasks and table.instruction not in dict(tasks) and len(dict(tasks)) == len(tasks)
        for asked, right in ((asked, int(right)) for asked, right in tasks):
            if asked.startswith("Pick"):
                assert things[right].name in asked
            elif asked.startswith("How"):
                assert right == sum(thing.shape in asked for thing in things.values())
            else:
                offsets = {"left of": 1, "right of": -1, "above": 3, "below": -3}
                [(relation, offset)] = [pair for pair in offsets.items() if pair[0] in asked]
                assert (
                    right not in things and f"{relation} the {things[right + offset].name}" in asked
                )


def test_cimr_learns_from_any_environments_logged_feedback():
    class Drawer:
        def act(self, response):
            return Observation(picture(1), f"{response} is empty")

    model = ScriptedModel(["top", "No."])
    graph = create_cimr(model, environment=Drawer(), critic="small", max_rounds=1, traces="traces")
    out = graph.compile().invoke({"messages": [image_message(picture(0), "Open the full one.")]})
    TraceStore("traces").label(out["reflection"]["trace_id"], "bottom")
    _, refine = exported(Corrections(Prompts())).samples("train")
    assert "top -> top is empty" in refine.turns[-1].parts[-1] and refine.completion == "bottom"


def test_a_damaged_or_newer_export_is_refused_by_name():
    export = mirror_data()
    with Path("data/train/metadata.jsonl").open("a") as file:
        file.write('{"prompt": []}\n')
    with pytest.raises(InputError, match="line 4: not a row"):
        export.samples("train")
    Path("data/export.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(InputError, match="version 2 needs a newer"):
        Export.open(Path("data"))
