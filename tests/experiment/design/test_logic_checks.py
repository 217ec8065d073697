"""What `check` says of expressions, values and piped texts."""

import pytest

from experiment.design.loading import parse_study
from experiment.spec import StudyError
from tests.studies import factor, timeline_source

QUESTIONS = {
    "age": {"kind": "number", "prompt": "Age?", "min": 0, "max": 120},
    "pet": {"kind": "choice", "prompt": "Pet?", "options": ["Cat", "Dog"]},
    "likes": {"kind": "choice", "prompt": "?", "options": ["Tea", "Coffee"], "multiple": True},
    "agree": {"kind": "choice", "prompt": "?", "options": ["No", "Yes"], "values": [0, 1]},
}
ABOUT = {"kind": "questions", "questions": list(QUESTIONS)}


def text(words="Hello.", **keys):
    return {"kind": "text", "text": words, **keys}


def sets(**values):
    return {"kind": "set", "values": values}


def mistakes(steps, questions=None, **keys):
    asked = {key: each | (questions or {}).get(key, {}) for key, each in QUESTIONS.items()}
    source = timeline_source(
        factors=[factor("frame", "gain", "loss")], questions=asked, steps={"about": ABOUT} | steps, **keys
    )
    try:
        parse_study(source)
    except StudyError as error:
        return list(map(str, error.mistakes))
    return []


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("about.aeg > 17", ".when: there is no about.aeg; did you mean about.age?"),
        ("age > 17", ".when: nothing is named age; did you mean about.age?"),
        ("abuot.age > 17", ".when: there is no step abuot; did you mean about?"),
        ("about.age == 'old'", ".when: about.age is a number, and 'old' is a text"),
        ("about.agree == 'Yes'", ".when: about.agree is a number, and 'Yes' is a text; for an option, write chose("),
        ("about.pet == 'Dgo'", ".when: about.pet is never “Dgo”; did you mean Dog?"),
        ("chose(about.likes, 'Milk')", ".when: about.likes is never “Milk”; the choices are Tea"),
        ("about.likes == 'Tea'", ".when: about.likes is no single number or text"),
        ("frame == 'gian'", ".when: frame is never “gian”; did you mean gain?"),
        ("frame > 1", ".when: frame is a text, and a number is needed"),
        ("about.age", ".when: it must be true or false"),
        ("round == 1", ".when: round means something only inside a repeat"),
        ("about.age >", ".when: it cannot be read"),
        ("about.age > 120", ": nobody can reach it: no answers meet"),
        ("about.age > 17 and about.age < 18", ": nobody can reach it: no answers meet"),
        ("about.pet == 'Cat' and chose(about.pet, 'Dog')", ": nobody can reach it: no answers meet"),
        ("frame == 'gain' and frame == 'loss'", ": nobody can reach it"),
    ],
)
def test_a_mistake_in_a_when_is_named_at_its_key(when, cause):
    (found,) = mistakes({"next": text(when=when)})
    assert found.startswith(f"steps.next{cause}")


@pytest.mark.parametrize(
    "when",
    [
        "17 < about.age < 19 and frame == 'loss'",
        "about.age / 2 > 59 or seconds(about) < 3",
        "not about.age >= 0",
        "count(about.likes) == 2 and chose(about.agree, 'Yes') and answered(about.pet)",
    ],
)
def test_a_when_that_someone_can_meet_passes(when):
    assert mistakes({"next": text(when=when)}) == []


@pytest.mark.parametrize(
    ("steps", "keys", "start"),
    [
        (
            {"a": text(when="about.age > 1")},
            {"timeline": ["a", "about"]},
            "steps.a.when: it is used before it is given",
        ),
        ({"a": text("{about.friend}")}, {}, "steps.a.text: {about.friend} cannot be filled here: there is no about.fr"),
        (
            {"a": text("{total}"), "b": sets(total="1")},
            {},
            "steps.a.text: {total} cannot be filled here: total is used",
        ),
        ({"a": sets(x="y", y="1")}, {}, "steps.a.values.x: y is used before any step has set it"),
        ({"a": sets(x="x + 1")}, {}, "steps.a.values.x: x has no value"),
        ({"a": sets(x="1"), "b": sets(x="'one'")}, {}, "steps.a.values.x: it is a number in one step, and a text"),
        ({"a": sets(frame="1")}, {}, "steps.a.values.frame: “frame” is a factor"),
        ({"a": sets(x="random_choice(['p', 'q'])"), "b": text(when="x == 'r'")}, {}, "steps.b.when: x is never “r”"),
        ({"a": {"kind": "end", "status": "completed"}, "b": text()}, {}, "steps.b: nobody can reach it: “a” ends"),
        ({"a": text(min_seconds=9, max_seconds=5)}, {}, "steps.a.max_seconds: it must not be less"),
        ({}, {"recruitment": {"bonus": "about.age"}}, "recruitment.max_bonus: it is missing"),
        ({}, {"recruitment": {"bonus": "about.pet", "max_bonus": 1}}, "recruitment.bonus: it must be a number"),
        ({}, {"recruitment": {"link_values": ["prolific_pid"]}}, "recruitment.link_values: “prolific_pid” identifies"),
        ({}, {"questions": {"age": {"when": "about.pet == 'Cat'"}}}, "questions.age.when: about.pet is not certain"),
        ({}, {"questions": {"pet": {"when": "about.age < 0"}}}, "questions.pet: nobody can reach it"),
        (
            {"g": {"kind": "group", "steps": ["a"], "when": "about.age < 18"}, "a": text(when="about.age > 65")},
            {"timeline": ["about", "g"]},
            "steps.a: nobody can reach it",
        ),
        (
            {"r": {"kind": "repeat", "over": "items", "steps": ["about"]}, "a": text("{about.pet}")},
            {"timeline": ["r", "a"], "lists": {"items": ["x", "y"]}},
            "steps.a.text: {about.pet} cannot be filled here: about.pet is a text in each round",
        ),
    ],
)
def test_a_mistake_of_logic_is_named(steps, keys, start):
    assert mistakes(steps, **keys)[0].startswith(start)
