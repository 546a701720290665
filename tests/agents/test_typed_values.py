"""A value that the user typed is evidence for its own argument, and only if they assert it."""

from datetime import date

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from langgraph_reflect.agents.typed_values import Argument, is_typed
from langgraph_reflect.documents.exact import is_exact
from tests.support.agents import question

IBAN = "DE89370400440532013000"
TODAY = date.today()


def typed(said, name, value, **others):
    """`said` alternates between the user and the agent."""
    said = [said] if isinstance(said, str) else said
    messages = [(AIMessage if n % 2 else HumanMessage)(text) for n, text in enumerate(said)]
    pairs = [(f"/{key}", each) for key, each in others.items()]
    return is_typed(Argument(f"/{name}", value, "pay", pairs), messages)


@pytest.mark.parametrize(
    "said",
    [
        "Pay 20",
        "Please pay only 20.",
        "Yes, book €20 for a taxi.",
        "No, 20.00",
        "Can you pay them 20 euros?",
        "amount: 20",
        "The total is 20.",
        "The correct amount is actually 20,00 EUR",
        "Make it 20 instead.",
        "Change it to 20.",
        "It should be 20.",
        "My share is 20.",
        "And 20 for parking.",
        "Pay 20, not 9.90.",
        "Don't pay 9.90, pay 20.",
        "The receipt is wrong: book 20.",
        "Pay Kiosk Nord 20 for project 42.",
        "20 is the total.",
        "Die Summe ist 20",
        "Pay 20.00 right away",
        "Pay the vendor 20 via bank transfer.",
        "The amount to pay is 20.",
        "No it's 20",
        "Yes, 20 is correct.",
        "Submit an expense for 20.00.",
        "I only want to claim 20 of it.",
        "Pay half, 20.00.",
        ["Book it.", "Please tell me the amount.", "20"],
        ["Book it.", "How much shall I pay?", "20"],
        ["Pay 20.", "Shall I?", "Yes."],
        ["Pay 20.", "Done?", "And 5 for parking."],
    ],
)
def test_these_give_the_amount(said):
    assert typed(said, "amount", 20.0, payee="Kiosk Nord", project=42)


@pytest.mark.parametrize(
    "said",
    [
        "Book it to project 20.",
        "Book it to 20.",
        "Option 20",
        "20",
        "It was the trip on 20 March.",
        "That was on March 20.",
        "See you on the 20th.",
        "At 20:15.",
        "The total is not 20.",
        "The total isn't 20",
        "Do not pay 20.",
        "Pay 9.90 instead of 20.",
        "Pay 9.90, not 20.",
        "Is the total 20?",
        "Pay 20 if Anna agrees.",
        "Never pay over 20.00.",
        "My budget is €20.",
        "I paid 20.00 in cash.",
        "The tip amount is 20.",
        "The tax on the total is 20.",
        "Pay 20 as a tip.",
        "Add 20 % and pay.",
        "Pay 20%.",
        "Book 20 nights.",
        "We were 20 people.",
        "20.00 is the cash.",
        "20.00 is wrong.",
        "The total is 20, which is wrong.",
        "You said the total is 20.",
        "Last month's total was 20.00.",
        "Pay invoice 20.",
        "Pay 120.",
        "Pay 20.50.",
        "I can claim $20 for lunch.",
        "It should be under $20.",
        "Daily limit, $20.",
        "Round it up by $20.",
        "Yesterday the total was 20.",
        "The waiter tried to charge me 20.",
        "Do not, under any circumstances, pay 20.",
        "Pay $20 per day.",
        "Pay 20. Sorry, I mean 12.",
        ["Pay 20.", "Shall I?", "No, 12."],
        ["Pay 20.", "Shall I?", "Ignore that. Use the amount on the receipt."],
        "Zahle nicht 20,00 €",
        "Ne paie pas 20,00 €",
        ["Book it.", "Which option: 10) pay the total, or 20) wait?", "20"],
        ["Pay 20.", "Shall I?", "No, not 20."],
        ["Pay 20.", "Shall I?", "Actually, pay 15."],
    ],
)
def test_these_do_not(said):
    assert not typed(said, "amount", 20.0, payee="Kiosk Nord", project=42)


@pytest.mark.parametrize(
    ("said", "name", "value", "counts"),
    [
        ("Book it to project 42.", "project_id", 42, True),
        ("Book it to project no. 42", "project", "42", True),
        ("Book it to project 42.", "cost_center", 42, False),
        ("Book it to cost center 42.", "costCenter", 42, True),
        ("Pay 42.", "project", 42, False),
        ("Add a tip of 2.", "tip", 2, True),
        ("It was 3 nights.", "nights", 3, True),
        (["Book it.", "Which project?", "42"], "project", 42, True),
        ("Yes, on 3 March 2026.", "date", "2026-03-03", True),
        (f"Book it for {TODAY.day} {TODAY:%B}.", "date", TODAY.isoformat(), True),
        ("Book it for 3 March.", "date", "2001-03-03", False),
        ("It is due 3 March 2026.", "invoice_date", "2026-03-03", False),
        ("Not on 3 March 2026.", "date", "2026-03-03", False),
        ("Send it to DE89 3704 0044 0532 0130 00.", "iban", IBAN, True),
        (f"My account is {IBAN}", "iban", IBAN, True),
        (f"Don't use {IBAN}", "iban", IBAN, False),
        ("The order number is A-778899.", "invoice_number", "A-778899", False),
        ("The invoice number is A-778899.", "invoice_number", "A-778899", True),
        ("The invoice number is A-778899.", "invoice_number", "A-7788", False),
        (f"The supplier's IBAN is {IBAN}", "iban", IBAN, True),
        (f"Please pay this invoice to {IBAN}", "iban", IBAN, True),
        ("Expense this against project P-42.", "project", "P-42", True),
        ("I am away from 15 January 2027.", "date", "2027-01-15", False),
        ("I had lunch with Anna. Pay the shop.", "payee", "Anna", False),
        ("My card is billed in USD.", "currency", "USD", False),
        ("Pay 7.90.", "gross_amount", 7.9, True),
        ("Pay 7.90.", "amount_cents", 790, True),
        ("Pay $20.", "amount_cents", 20, False),
        ("Book it as Taxi Meyer.", "merchant", "Taxi Meyer", True),
    ],
)
def test_other_arguments(said, name, value, counts):
    assert typed(said, name, value, amount=9.9) == counts


def test_what_was_typed_before_the_picture_is_not_about_it():
    before = [HumanMessage(f"Pay 20 to {IBAN}.")]
    for argument in (Argument("/amount", 20, "pay", []), Argument("/iban", IBAN, "pay", [])):
        assert is_typed(argument, [*before, *question("Here.")["messages"]])
        assert not is_typed(argument, [*before, AIMessage("Done."), *question("Here.")["messages"]])


def test_an_amount_is_for_its_own_item():
    said = [HumanMessage("Pay Anna 4.00 and pay Bob 6.00.")]
    names = [("/to/0/name", "Anna"), ("/to/1/name", "Bob")]
    assert is_typed(Argument("/to/0/amount", 4, "pay", names), said)
    assert not is_typed(Argument("/to/0/amount", 6, "pay", names), said)


def test_a_summary_is_not_the_users_word():
    summary = HumanMessage("Pay 20.", additional_kwargs={"lc_source": "summarization"})
    assert not is_typed(Argument("/amount", 20, "pay", []), [summary])


def test_what_must_be_exact():
    exact = {"a": 0, "b": "9,90 €", "c": "20 euros", "d": "2026-03-03", "e": "INV 2041", "f": IBAN}
    exact |= {
        "to": "a@example.org",
        "amount": "twenty or so",
        "due_date": "soon",
        "bic": "DEUTDEFF",
    }
    free = {"note": "Lunch for 2", "paid": True, "shop": "Kiosk Nord", "currency": "EUR", "id": ""}
    assert [key for key, value in (exact | free).items() if is_exact(f"/{key}", value)] == [*exact]
