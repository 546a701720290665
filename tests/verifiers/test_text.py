"""The `text` verifier, with real OCR on drawn receipts."""

import json
from pathlib import Path

import pytest
from PIL import Image
from pydantic import BaseModel, Field

from benchmarks.capable import Capable, entries_in
from benchmarks.drawn import RECEIPT, RECORD
from langgraph_reflect import InputError, check, create_reflect, image_message
from langgraph_reflect.cli.main import main
from langgraph_reflect.documents.labels import FieldQuery, Fit
from langgraph_reflect.graphs.claims import critique
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.verifiers import Text
from tests.support.command import write_rows
from tests.support.fakes import pictures_in, scene, trusting
from tests.support.pages import bill, fields, outcome, scan


def test_every_right_field_gets_a_verdict_a_box_and_a_confidence():
    claims, report = fields(scan(*RECEIPT), RECORD, ["text", "arithmetic"])
    assert report["status"] == "confirmed"
    assert all(each["regions"] and each["confidence"] > 0.7 for each in claims.values())
    x1, y1, x2, y2 = claims["/total"]["regions"][0]["box"]
    assert 385 < x1 < 400 < 425 < x2 < 440 and 320 < y1 < 335 < 344 < y2 < 356


@pytest.mark.parametrize(
    ("draft", "read"),
    [
        ({"total": 7.9}, 9.9),
        ({"total": 20.0}, 9.9),
        ({"total": 9.0}, 9.9),
        ({"total": 990}, 9.9),
        ({"total": "$9.80"}, "$9.90"),
        ({"tax": 10.1}, 0.9),
        ({"shop": "King's Confectionary"}, "KING'S CONFECTIONERY"),
        ({"address": "12 Harbour Road, Northport 40750"}, "12 Harbour Road Northport 40150"),
        ({"invoiceNumber": "PO-77120"}, "INV-20419"),
        ({"invoice_number": "INV-2041"}, "INV-20419"),
        ({"cashier": "Morgan"}, None),
    ],
)
def test_a_wrong_field_is_doubted_with_what_is_printed_and_left_as_it_is(draft, read):
    claims, report = fields(scan(*RECEIPT), draft)
    [claim] = claims.values()
    assert report["doubts"] == [claim["id"]] and report["record"] == draft
    assert claim["evidence"][0]["value"] == read and claim["confidence"] < 0.7


@pytest.mark.parametrize("wrong", ["2017-02-09", "2017-02-21", "2017-07-02"])
def test_the_page_decides_which_date_is_meant_and_whether_its_day_comes_first(wrong):
    claims, report = fields(scan(*RECEIPT), {"date": wrong}, calibration=None)
    assert report["doubts"] == ["/date"]
    assert claims["/date"]["evidence"][0]["value"] == "2017-02-07"


def test_only_a_date_is_corrected_on_the_print_alone_and_only_under_the_calibration():
    draft = {"date": "09/02/17", "total": 7.9}
    claims, report = fields(scan(*RECEIPT), draft)
    assert report["record"] == {"date": "07/02/17", "total": 7.9} and report["doubts"] == ["/total"]
    assert claims["/date"]["confidence"] > 0.7
    assert outcome(bill("01/02/17", "05/02/17"), {"date": "06/02/17"}) == "doubted"


@pytest.mark.parametrize(
    ("rows", "draft", "expected"),
    [
        (["Total\t$-12.50"], {"total": "$12.50"}, "doubted"),
        (["Total\t-$12.50"], {"total": 12.5}, "doubted"),
        (["Total\t-$12.50"], {"total": -12.5}, "supported"),
        (["Total\tRp 25.000"], {"total": "Rp 25"}, "doubted"),
        (["Total\tRp 25.000"], {"total": 25000}, "supported"),
        (["Total\t€12.50"], {"total": "$12.50"}, "doubted"),
        (["Total\t€12.50"], {"total": "EUR 12.50"}, "supported"),
        (["Total\t€12.50"], {"currency": "EUR"}, "supported"),
        (["Total\t€12.50"], {"currency": "USD"}, "doubted"),
        (["Summe\t2,34"], {"total": 2.34}, "supported"),
        (["Summe\t2,34"], {"total": 234}, "doubted"),
        (["Total\t1,750"], {"total": 1.75}, "supported"),
        (["Total\t1,750"], {"total": 1750}, "supported"),
        (["Tax\t12.50", "Total\t1,750"], {"total": 1.75}, "doubted"),
        (["Total\t12.48", "Card\t12.50"], {"total": 12.5}, "supported"),
        (["Total\t12.48", "Card\t12.50"], {"total": 12.45}, "doubted"),
        (["Owing\t7.00", "VAT analysis", "Total\t6.60"], {"total": 7.0}, "supported"),
        (["Revenue\t1.2 million"], {"revenue": 1_200_000}, "supported"),
        (["Discount\t-2.00"], {"discount": 2}, "supported"),
        (["Total\t12.50"], {"discount": 0}, "unsure"),
        (["Total\t12.50"], {"paid": True}, "unsure"),
        (["07/02/17"], {"date": "2017-02-07"}, "supported"),
        (["07/02/17"], {"date": "2017-07-02"}, "supported"),
        (["7. Oktober 2017"], {"date": "2017-10-07"}, "supported"),
        (["Total\t12.50"], {"shop": "Киоск Север"}, "unsure"),
    ],
)
def test_values_are_compared_with_the_print_as_what_they_are(rows, draft, expected):
    assert outcome(bill(*rows), draft) == expected


FORM = (
    "Müller & Söhne",
    "Frau Weiß\tTel. 04 72 00 12 34",
    "SIRET 123 456 789 00012",
    "First name\tLast name",
    "Maria\tGonzalez",
    "Customer no\tDelivery date",
    "48213\t9 March 2024",
    "Date: Jan 5 '24 7:45 PM",
    "Valid until 12/2026",
    "Mar 7 Parking",
    "3 Lemon tart\t21.00",
    "State tax\t1.82",
    "City tax\t2.22",
    "Deposit paid\t-10.00",
)


@pytest.mark.parametrize(
    "draft",
    [
        {"shop": "Mueller and Soehne", "buyer": "Weiss"},
        {"phone": "+33472001234", "siret": 12345678900012},
        {"date": "2024-01-05T00:00:00Z", "time": "19:45:00", "valid_until": "2026-12"},
        {"entries": [{"date": "2024-03-07", "text": "Parking"}]},
        {"tax": 4.04, "deposit": 10, "order": "N/A"},
        {"first_name": "Maria", "customer_id": 48213, "delivery_date": "2024-03-09"},
        {"items": [{"name": "Lemon tart", "quantity": 3, "unit_price": 7, "amount": 21}]},
    ],
)
def test_a_right_value_in_another_form_than_the_print_is_not_doubted(draft):
    _, report = fields(scan(*FORM), draft)
    assert not report["doubts"] and report["record"] == draft


@pytest.mark.parametrize(
    "draft",
    [
        {"phone": "+33472001235", "siret": 12345678900013, "time": "20:45", "tax": 4.4},
        {"first_name": "Gonzalez", "last_name": "Maria"},
        {"siret": 2345678900012},
        {"customer_id": 456, "delivery_date": "2024-01-05"},
    ],
)
def test_a_wrong_or_swapped_value_on_a_form_is_doubted(draft):
    _, report = fields(scan(*FORM), draft)
    assert report["doubts"] == [f"/{name}" for name in draft] and report["record"] == draft


@pytest.mark.parametrize(
    ("printed", "is_doubted"),
    [("Pebbletonn", True), ("PPebbleton", True), ("Pebbletons", True), ("CityPebbleton", False)],
)
def test_a_letter_left_over_is_a_difference_and_a_lost_space_is_not(printed, is_doubted):
    _, report = fields(bill(printed), {"city": "Pebbleton"})
    assert bool(report["doubts"]) == is_doubted


@pytest.mark.parametrize(
    "rows", [("City\t634.48", "Amount\tAmberton"), ("City", "634.48", "Amount", "Amberton")]
)
def test_values_of_two_kinds_are_swapped_under_a_label_that_says_little(rows):
    _, report = fields(bill(*rows), {"City": "Amberton", "Amount": "634.48"})
    assert report["doubts"] == ["/City", "/Amount"]


@pytest.mark.parametrize(
    "draft",
    [
        {"due_date": "2017-11-07"},
        {"shipped": "2017-10-09"},
        {"date": "2018-03-15"},
    ],
)
def test_the_only_printed_date_does_not_replace_one_that_may_be_another(draft):
    assert outcome(bill("7. Oktober 2017"), draft) == "doubted"


def test_the_only_printed_date_does_not_replace_one_in_a_list():
    draft = {"entries": [{"date": "2017-10-02"}]}
    _, report = fields(bill("7. Oktober 2017"), draft)
    assert report["doubts"] == ["/entries/0/date"] and report["record"] == draft


@pytest.mark.parametrize("key", ["total", "subtotal"])
def test_a_net_total_may_be_either_sum(key):
    assert outcome(bill("Net total\t18.40"), {key: 18.4}) == "supported"


def test_a_time_in_another_zone_is_not_replaced():
    assert outcome(scan(*FORM), {"date": "2024-01-05T23:45:00Z"}) == "doubted"


def test_a_part_of_a_name_is_not_confirmed_and_the_whole_line_is_in_evidence():
    claims, report = fields(scan(*RECEIPT), {"shop": "KING'S"})
    assert report["status"] == "unsure" and not report["doubts"]
    assert "KING'S CONFECTIONERY" in claims["/shop"]["evidence"][0]["note"]


def test_a_description_says_which_label_is_meant():
    class Expense(BaseModel):
        figure: float = Field(description="The total with tax, not the cash tendered")

    assert outcome(scan(*RECEIPT), {"figure": 20.0}) == "unsure"
    assert outcome(scan(*RECEIPT), Expense(figure=20.0)) == "doubted"
    assert outcome(scan(*RECEIPT), Expense(figure=9.9)) == "supported"


@pytest.mark.parametrize(
    ("name", "label", "fit"),
    [
        ("grand_total", "TOTAL (GST INCL)", Fit.FULLY),
        ("total_amount", "Amount due", Fit.FULLY),
        ("total", "Total after rounding", Fit.FULLY),
        ("total", "Total excl. VAT", Fit.OTHER),
        ("total", "Total tax", Fit.OTHER),
        ("total", "Rückgeld", Fit.OTHER),
        ("vat", "MwSt", Fit.FULLY),
        ("vat", "VAT No.", Fit.OTHER),
        ("date", "Fälligkeitsdatum", Fit.OTHER),
        ("delivery_date", "Order date", Fit.PARTLY),
        ("invoice_date", "Rechnungsdatum", Fit.FULLY),
        ("invoice_date", "Lieferdatum", Fit.PARTLY),
        ("customer_number", "N° client", Fit.FULLY),
        ("due_date", "Zahlbar bis", Fit.FULLY),
        ("date", "Date of birth", Fit.OTHER),
        ("total", "Rechnungsbetrag", Fit.FULLY),
        ("total", "Total carried forward", Fit.OTHER),
        ("weight_kg", "Weight", Fit.FULLY),
    ],
)
def test_a_label_fits_a_field_by_its_role(name, label, fit):
    assert FieldQuery(name).fit(label) == fit


@pytest.mark.parametrize("angle", [90, 180, 270, 8, "photographed"])
def test_a_scan_may_lie_any_way(angle):
    page = scan(*RECEIPT)
    if angle == "photographed":
        corners = (
            -60,
            -20,
            -10,
            page.height + 30,
            page.width + 10,
            page.height,
            page.width + 70,
            -50,
        )
        page = page.transform(
            page.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC, fillcolor="#876"
        )
    else:
        page = page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    claims, report = fields(page, {**RECORD, "total": 20.0})
    assert report["doubts"] == ["/total"] and claims["/total"]["evidence"][0]["value"] == 9.9
    assert page.crop(claims["/total"]["regions"][0]["box"]).convert("L").getextrema()[0] < 100


def test_a_picture_with_no_print_says_nothing_about_a_record():
    assert check(scene(), {"animal": "dog", "legs": 4}, verifiers=["text"])["status"] == "skipped"


@pytest.mark.parametrize(
    ("question", "draft", "status", "doubts"),
    [
        ("What is the total on this receipt?", "It comes to $9.90.", "confirmed", 0),
        ("How much did I spend?", "You spent $20.00.", "unsure", 1),
        ("", "The total is 7.90.", "unsure", 1),
        ("What is the total for the tarts?", "9.90", "unsure", 0),
        ("Which item is the dearest?", "Espresso", "unsure", 0),
    ],
)
def test_print_bears_out_an_answer_only_beside_its_label(question, draft, status, doubts):
    report = check(scan(*RECEIPT), draft, question=question, verifiers=["text"])
    assert (report["status"], len(report["doubts"]), report["answer"]) == (status, doubts, draft)


@pytest.mark.parametrize(
    ("seen", "delivered", "doubts"), [("9.90", 9.9, []), ("7.90", 7.9, ["/total"])]
)
def test_a_model_reads_only_the_disputed_field_and_both_must_agree(seen, delivered, doubts):
    reader = Capable({"total": seen})
    _, report = fields(scan(*RECEIPT), {**RECORD, "total": 7.9}, model=reader.model)
    assert report["record"] == {**RECORD, "total": delivered} and report["doubts"] == doubts
    assert reader.purposes == ["fields"] and len(entries_in(reader.model.calls[0])) == 1


@pytest.mark.parametrize(
    ("question", "reply", "answer", "row"),
    [
        ("What is the total?", "9.90\n\nThe total is", "9.90", "Total 9.90"),
        ("When was this due?", "21/02/17.", "21/02/17", "Due date: 21/02/17"),
        ("Which shop is this?", "King's", "KING'S CONFECTIONERY", "KING'S CONFECTIONERY"),
        ("How much did I pay altogether?", "9.90", "9.90", "Total 9.90"),
        ("When was this bought?", "07/02/17", "07/02/17", "Date: 07/02/17"),
        ("Where did I shop?", "King's", "KING'S CONFECTIONERY", "KING'S CONFECTIONERY"),
        (
            "What is the name of the store?",
            "King's",
            "KING'S CONFECTIONERY",
            "KING'S CONFECTIONERY",
        ),
        ("What is the order number?", "PO-77120", "PO-77120", "Order no: PO-77120"),
    ],
)
def test_a_small_model_answers_from_the_rows_and_cites_one(
    question, reply, answer, row, monkeypatch, tmp_path
):
    monkeypatch.setattr(critique, "is_small", lambda chat: True)
    model = ScriptedModel(lambda messages: "10.10" if pictures_in(messages) else reply)
    options = {"verifiers": ["text"], "calibration": trusting(tmp_path / "c", "text/model+text")}
    report = check(scan(*RECEIPT), question=question, model=model, **options)
    assert (report["answer"], len(model.calls)) == (answer, 2)
    assert model.calls[1][0].text.startswith(f"{row}\n\n")
    assert row in report["reason"] and report["regions"]


def test_a_recogniser_that_is_not_there_is_named():
    with pytest.raises(InputError, match=r"thai\.onnx: there is no such recogniser"):
        Text("thai.onnx")


@pytest.mark.usefixtures("here")
class TestTheCommand:
    @pytest.fixture(autouse=True)
    def files(self, here):
        scan(*RECEIPT).save("scan.png")

    def run(self, record, *more, encoding="utf-8"):
        Path("record.json").write_text(json.dumps(record), encoding)
        return main(["check", "scan.png", "--draft", "record.json", *more])

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_a_right_record_passes(self, encoding, capsys):
        assert self.run(RECORD, encoding=encoding) == 0
        fields, items = capsys.readouterr().out.split("\n\n")
        assert fields.count("supported") == 8 and "6 supported values" in items

    def test_a_doubt_comes_first_and_fails(self, capsys):
        record = {"<b>shop": "<script>", "total": 20.0, "tax": 0.9}
        assert self.run(dict(reversed(record.items())), "--html", "page.html") == 1
        first = capsys.readouterr().out.splitlines()[1]
        assert first.split()[:3] == ["/total", "20.0", "doubted"] and "Total 9.90" in first
        page = Path("page.html").read_text()
        assert page.index("<code>/total") < page.index("<code>/tax")
        assert page.count('alt="The print at') == 2 and "<script>" not in page

    def test_the_marked_scan_has_each_box_in_its_verdicts_colour(self, capsys):
        assert self.run({"total": 20.0, "tax": 0.9}, "--marked", "new/m.png", "--json") == 1
        total, tax = (c["regions"][0]["box"] for c in json.loads(capsys.readouterr().out)["claims"])
        marked, plain = Image.open("new/m.png"), Image.open("scan.png")
        colours = [marked.getpixel((box[0] - 1, (box[1] + box[3]) // 2)) for box in (total, tax)]
        assert colours == [(0xCF, 0x22, 0x2E), (0x1A, 0x7F, 0x37)]
        assert marked.height == plain.height and marked.width > plain.width

    def test_a_closed_pipe_does_not_lose_the_files(self, monkeypatch):
        def closed(text):
            raise BrokenPipeError

        monkeypatch.setattr("langgraph_reflect.cli.check.print", closed, raising=False)
        self.run(RECORD, "--out", "out.json")
        assert json.loads(Path("out.json").read_text()) == RECORD

    def test_the_least_likely_term_of_a_failed_sum_comes_first(self, capsys):
        assert self.run({**RECORD, "total": 7.9}) == 1
        assert capsys.readouterr().out.splitlines()[1].startswith("/total")

    @pytest.mark.parametrize(
        ("record", "more", "said"),
        [
            ("9.90", [], "expected a JSON object or list"),
            ({"total": float("nan")}, [], "NaN is no JSON number"),
            (RECORD, ["--out", "record.json"], "would overwrite"),
            (RECORD, ["--marked", "scan.png"], "would overwrite"),
            (RECORD, ["--skip-fields", "/tip"], "/tip names nothing"),
        ],
    )
    def test_bad_input_is_named(self, record, more, said, capsys):
        assert self.run(record, *more) == 2
        assert said in capsys.readouterr().err

    def test_eval_sets_a_plain_search_beside_it(self, capsys):
        labels = {"total": ["9.90"], "tax": ["0.90"]}
        write_rows({"image": "scan.png", "draft": {"total": 20.0, "tax": 0.9}, "fields": labels})
        command = "eval q.jsonl --out out --model none --verifiers text --controls in_text"
        assert main(command.split()) == 0
        summary = json.loads(Path("out/summary.json").read_text())
        ours, plain = (s["claims"]["fields"] for s in (summary, summary["controls"]["in_text"]))
        assert (ours["wrong_flagged"], ours["undoubted"], ours["undoubted_and_wrong"]) == (1, 1, 0)
        assert (plain["wrong_flagged"], plain["undoubted_and_wrong"]) == (0, 1)
        assert "1 of 2 (50.0 %) fields go to a person" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "doubts"),
    [
        ({"note": "Lunch with a client"}, []),
        ({"merchant": "Blue Moon"}, ["/merchant"]),
        ({"date": "09/02/17"}, ["/date"]),
    ],
)
def test_a_calls_own_words_need_not_be_printed_and_print_never_corrects_one(arguments, doubts):
    inputs = {"messages": [image_message(scan(*RECEIPT), "")], "draft": arguments, "tool": "book"}
    report = create_reflect(None, verifiers=["text"]).compile().invoke(inputs)["reflection"]
    assert (report["doubts"], report["record"]) == (doubts, arguments)


@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("Wie hoch ist die Summe?", "Summe"),
        ("Wie ist die Zeit der Abfahrt?", "Zeit Abfahrt"),
        ("SKU AB12 goreng unit harga?", "SKU AB12 goreng unit harga"),
    ],
)
def test_a_question_in_another_language_loses_only_the_words_that_ask(question, kept):
    assert FieldQuery.asked(question).name.rstrip("?").split() == kept.split()
