"""Ticked and empty boxes, rings, signatures and struck print, on forms that are drawn here."""

import math

import pytest

from langgraph_reflect.documents import reader
from tests.support.forms import (
    STYLES,
    form,
    option,
    options,
    oval,
    scanned,
    stroke,
    words,
    y_of,
)
from tests.support.pages import fields


def said(file, draft, **options):
    """For each claim: True, None, or a list of what is proposed against it."""
    claims, _ = fields(file, draft, **options)
    told = {}
    for pointer, claim in claims.items():
        against = [found["value"] for found in claim["evidence"] if found["supports"] is False]
        is_supported = any(found["supports"] for found in claim["evidence"])
        told[pointer[1:]] = against or is_supported or None
    return told


def schema_of(**properties):
    return {"type": "object", "properties": properties}


def application(style="cross"):
    return form(
        options(2, "Membership:", "Junior", "*Senior", "Family", style=style),
        options(3, "Can you swim?", "Yes", "*No", style=style),
    )


def boats(*ticked):
    names = ["Single scull", "Double scull", "Eight"]
    boxes = (option(40, 3 + 0.75 * n, name, name in ticked) for n, name in enumerate(names))
    return form(words(30, 2, "Which boats do you row? Check all that apply"), *boxes)


RIGHT = {"membership": "Senior", "can_swim": False}
WRONG = {"membership": "Junior", "can_swim": True}


@pytest.mark.parametrize("style", STYLES)
def test_the_ticked_option_is_supported_and_proposed(style):
    assert said(application(style), RIGHT) == {"membership": True, "can_swim": True}
    assert said(application(style), WRONG) == {"membership": ["Senior"], "can_swim": [False]}


@pytest.mark.parametrize("style", ["long tick", "radio"])
def test_a_poor_scan_is_read_alike(style):
    scan = scanned(application(style))
    assert said(scan, RIGHT) == {"membership": True, "can_swim": True}
    assert said(scan, WRONG) == {"membership": ["Senior"], "can_swim": [False]}


def test_widgets_are_read_as_a_viewer_shows_them():
    def widget(x, state):
        place = f"/Rect[{x} {y_of(2) - 1} {x + 11} {y_of(2) + 10}]/MK<</BC[0]>>"
        return f"<</Type/Annot/Subtype/Widget/FT/Btn/T(at{x})/F 4{place}/V/{state}/AS/{state}>>"

    row = words(30, 2, "Payment:") + words(166, 2, "Card") + words(246, 2, "Cash")
    file = form(row, annotations=widget(150, "Yes") + widget(230, "Off"))
    assert said(file, {"payment": "Cash"}) == {"payment": ["Card"]}


def test_the_proposal_has_the_enums_spelling_and_its_group_is_found_by_the_enum():
    schema = schema_of(tier={"enum": ["junior", "senior", "family"]})
    assert said(application(), {"tier": "family"}, schema=schema) == {"tier": ["senior"]}


def test_an_option_in_another_language_is_not_doubted():
    file = form(options(2, "Status:", "ledig", "*verheiratet"))
    schema = schema_of(status={"enum": ["single", "married"]})
    assert said(file, {"status": "married"}, schema=schema) == {"status": None}


def test_a_number_can_be_an_option():
    file = form(options(2, "Term:", "12 months", "*24 months"))
    assert said(file, {"term_months": 12}) == {"term_months": [24]}
    assert said(file, {"term_months": 24}) == {"term_months": True}


def test_boxes_may_follow_their_words():
    box = STYLES["cross"]
    file = form(
        words(30, 2, "Own oars?") + words(170, 2, "Yes") + box(194, 2, True),
        words(230, 2, "No") + box(249, 2, False),
    )
    assert said(file, {"has_own_oars": False}) == {"has_own_oars": [True]}


def test_each_label_in_a_row_has_its_own_box():
    box = STYLES["cross"]
    file = form(
        words(30, 2, "Locker:") + box(72, 2, False) + words(200, 2, "Insured:") + box(248, 2, True)
    )
    assert said(file, {"locker": False, "insured": False}) == {"locker": True, "insured": [True]}


def test_two_columns_are_two_groups():
    file = form(
        words(30, 2, "Delivery") + words(220, 2, "Payment method"),
        option(30, 3, "Post", False) + option(220, 3, "Card", True),
        option(30, 3.7, "Courier", True) + option(220, 3.7, "Cheque", False),
    )
    told = said(file, {"delivery": "Post", "payment": "Cheque"})
    assert told == {"delivery": ["Courier"], "payment": ["Card"]}


def test_a_column_of_boxes_answers_for_a_lists_items():
    rows = [("Oar", 41.0, True), ("Seat", 18.5, False), ("Fin", 12.75, True)]
    file = form(
        words(30, 2, "Item") + words(150, 2, "Amount") + words(230, 2, "Taxable"),
        *(
            words(30, n, name) + words(150, n, f"{amount:.2f}") + STYLES["cross"](240, n, is_on)
            for n, (name, amount, is_on) in enumerate(rows, 3)
        ),
    )
    items = [{"name": name, "amount": amount, "taxable": True} for name, amount, _ in rows]
    assert fields(file, {"items": items})[1]["doubts"] == ["/items/1/taxable"]


def test_a_grid_takes_its_answers_from_its_headings():
    box = STYLES["cross"]
    file = form(
        words(250, 2, "Yes") + words(300, 2, "No"),
        words(30, 3, "Asthma") + box(253, 3, False) + box(302, 3, True),
        words(30, 4, "Diabetes") + box(253, 4, True) + box(302, 4, False),
    )
    assert said(file, {"asthma": False, "diabetes": False}) == {"asthma": True, "diabetes": [True]}
    items = [{"name": "Asthma", "present": True}, {"name": "Diabetes", "present": True}]
    told = said(file, {"conditions": items})
    assert (told["conditions/0/present"], told["conditions/1/present"]) == ([False], True)


def test_single_boxes_are_matched_by_key_or_description():
    file = form(
        option(30, 2, "I agree to the rules of the club", True),
        option(30, 3, "Send me the newsletter", False),
        option(30, 4, "Do not publish my photograph", True),
    )
    draft = {"accepts_rules": True, "mail": True, "publish_photograph": False, "is_vip": True}
    schema = schema_of(mail={"type": "boolean", "description": "Send the newsletter"})
    assert said(file, draft, schema=schema) == {
        "accepts_rules": True,
        "mail": [False],
        "publish_photograph": None,
        "is_vip": None,
    }


def test_a_question_that_only_resembles_the_field_decides_nothing():
    file = form(options(2, "Do you own a boat?", "Yes", "*No"))
    assert said(file, {"owns_car": True}) == {"owns_car": None}


def test_parents_choose_between_questions_that_are_alike():
    file = form(
        words(30, 2, "Applicant") + options(3, "Smoker?", "*Yes", "No"),
        words(30, 4, "Partner") + options(5, "Smoker?", "Yes", "*No"),
    )
    draft = {"applicant": {"smoker": True}, "partner": {"smoker": True}}
    assert said(file, draft) == {"applicant/smoker": True, "partner/smoker": [False]}
    assert said(file, {"smoker": True}) == {"smoker": None}


def test_a_null_is_doubted_only_beside_a_tick():
    file = form(
        options(2, "Membership:", "Junior", "*Senior"),
        options(3, "Locker size:", "Small", "Large"),
        options(4, "Insurance?", "Yes", "*No"),
    )
    told = said(file, {"membership": None, "locker_size": None, "insurance": None})
    assert told == {"membership": ["Senior"], "locker_size": True, "insurance": None}
    assert said(file, {"locker_size": "Small"}) == {"locker_size": [None]}


def test_a_list_holds_the_ticked_options_and_no_others():
    file = boats("Single scull", "Eight")
    right = said(file, {"boats": ["Single scull", "Eight"]})
    assert right == {"boats": True, "boats/0": True, "boats/1": True}
    assert said(file, {"boats": ["Eight"]})["boats"] == ["Single scull"]
    assert said(file, {"boats": ["Single scull", "Double scull", "Eight"]})["boats/1"] == [None]


def test_a_speck_is_no_tick_and_a_stray_stroke_is_unclear():
    row = options(2, "Membership:", "Junior", "*Senior")
    speck = form(row, oval(175, 2, 0.4, 0.4, "f"))
    assert said(speck, {"membership": "Senior"}) == {"membership": True}
    assert said(speck, {"membership": "Junior"}) == {"membership": ["Senior"]}
    grazed = form(row, stroke(170, 2, (-5, 3), (-3, 0), (3, 14), width=1.3))
    assert said(grazed, {"membership": "Junior"}) == {"membership": None}


@pytest.mark.parametrize("style", ["dingbats", "round dingbats"])
@pytest.mark.parametrize("is_solid", [True, False])
def test_bullets_are_no_boxes(style, is_solid):
    texts = ["Parking included", "Pets allowed"]
    file = form(*(option(30, 2 + n, text, is_solid, style) for n, text in enumerate(texts)))
    assert said(file, {"pets_allowed": not is_solid}) == {"pets_allowed": None}


def test_letters_and_cells_are_no_boxes():
    cells = "".join(f"{150 + 14 * n} {y_of(3) - 3} 14 14 re S " for n in range(4))
    file = form(words(30, 2, "Donor? O Yes X No"), words(30, 3, "Insured"), cells)
    assert said(file, {"donor": True, "insured": True}) == {"donor": None, "insured": None}


def test_a_ring_chooses_an_option():
    file = form(
        words(30, 2, "Title: Mr / Mrs / Ms") + oval(89, 2, 14, 9),
        words(30, 3, "Smoker?") + words(150, 3, "Yes") + words(200, 3, "No"),
        oval(207, 3, 15, 9, turn=335),
    )
    assert said(file, {"title": "Mrs", "smoker": False}) == {"title": True, "smoker": True}
    assert said(file, {"title": "Mr", "smoker": True}) == {"title": ["Mrs"], "smoker": [False]}


def test_striking_out_yes_leaves_no():
    file = form(words(30, 2, "Pets allowed: Yes / No"), stroke(97, 2, (0, 3), (21, 3), width=0.7))
    assert said(file, {"pets_allowed": True}) == {"pets_allowed": [False]}


def test_a_signature_is_ink_on_its_line():
    line = words(30, 3, "Signature:") + stroke(90, 3, (0, -2), (150, -2))
    scrawl = stroke(100, 3, *[(3 * n, round(6 + 7 * math.sin(1.3 * n))) for n in range(25)])
    assert said(form(line), {"is_signed": True}) == {"is_signed": [False]}
    assert said(form(line, scrawl), {"is_signed": True}) == {"is_signed": True}
    assert said(form(line, words(100, 3, "Print name")), {"is_signed": False}) == {
        "is_signed": None
    }


FEE = words(30, 2, "Yearly fee:") + words(150, 2, "$450.00") + words(200, 2, "$325.00")
_QUAD = f"149 {y_of(2) + 10} 191 {y_of(2) + 10} 149 {y_of(2) - 2} 191 {y_of(2) - 2}"
STRUCK = {
    "drawn": lambda: form(FEE, stroke(149, 2, (0, 3.5), (42, 3.5), width=0.6)),
    "scanned": lambda: scanned(form(FEE, stroke(148, 2, (0, 3), (44, 4.5), width=0.8))),
    "annotation": lambda: form(
        FEE,
        annotations=f"<</Subtype/StrikeOut/F 4/C[1 0 0]/Rect[149 {y_of(2) - 2} 191 {y_of(2) + 10}]"
        f"/QuadPoints[{_QUAD}]>>",
    ),
}


@pytest.mark.parametrize("how", STRUCK)
def test_struck_print_supports_nothing(how):
    assert said(STRUCK[how](), {"yearly_fee": 450}) == {"yearly_fee": [325]}
    assert said(STRUCK[how](), {"yearly_fee": 325}) == {"yearly_fee": True}


def test_a_struck_word_is_not_found_in_the_one_that_replaces_it():
    row = words(30, 2, "The flat is furnished / unfurnished")
    file = form(row, stroke(80, 2, (0, 3), (46, 3), width=0.7))
    assert said(file, {"flat": "furnished"}) == {"flat": ["unfurnished"]}


def test_a_field_may_ask_for_the_struck_value():
    assert said(STRUCK["drawn"](), {"was": 450, "yearly_fee": 325})["was"] is None
    assert said(STRUCK["drawn"](), {"original_fee": 450}) == {"original_fee": None}


@pytest.mark.parametrize(
    "line", [[(120, -1.5), (162, -1.5)], [(0, 3.5), (350, 3.5)]], ids=["underline", "rule"]
)
def test_other_lines_strike_nothing(line):
    file = form(words(30, 2, "Yearly fee:"), words(150, 2, "$450.00"), stroke(30, 2, *line))
    assert said(file, {"yearly_fee": 450}) == {"yearly_fee": True}


def test_a_struck_row_is_not_missing_from_its_list():
    rows = [("Oar", "41.00"), ("Seat", "18.50"), ("Rigger", "77.25"), ("Fin", "12.75")]
    table = (words(30, 2 + n, a) + words(250, 2 + n, b) for n, (a, b) in enumerate(rows))
    file = form(*table, stroke(28, 4, (0, 3.5), (254, 3.5), width=0.6))
    kept = [{"name": name, "amount": float(amount)} for name, amount in rows if name != "Rigger"]
    assert fields(file, {"items": kept})[1]["doubts"] == []


def test_marks_are_looked_for_only_where_a_claim_could_need_them(monkeypatch):
    looked_at, read_form = [], reader.read_form
    monkeypatch.setattr(reader, "read_form", lambda *page: looked_at.append(1) or read_form(*page))
    assert said(form(words(30, 2, "Boat: Heron")), {"boat": "Heron"}) == {"boat": True}
    assert not looked_at
    others = [words(30, 2, f"Clause {n} of the rules") for n in range(20)]
    file = form(options(2, "Can you swim?", "Yes", "*No"), more=others)
    assert said(file, {"can_swim": True}) == {"can_swim": [False]}
    assert len(looked_at) == 1
