"""A page with every kind of question, and each of its keys."""

ROWS = {"a": "Apples", "b": "Bread", "c": "Cheese"}
AGREE = ["Disagree", "Neither", "Agree"]
PETS = ["Cat", "Dog", "Fish", "Other", "None"]

QUESTIONS = {
    "intro": {"kind": "note", "prompt": "Some **questions** follow."},
    "pets": {
        "kind": "choice",
        "prompt": "Which pets?",
        "options": PETS,
        "multiple": True,
        "shuffle": True,
        "write_in": "Other",
        "exclusive": ["None"],
        "anchored": ["Other", "None"],
        "min_choices": 2,
        "max_choices": 3,
    },
    "home": {
        "kind": "choice",
        "prompt": "Home?",
        "options": ["Flat", "House", "Elsewhere"],
        "layout": "dropdown",
        "write_in": ["Elsewhere"],
    },
    "side": {"kind": "choice", "prompt": "Side?", "options": ["Port", "Starboard"], "layout": "row", "optional": "ask"},
    "mood": {
        "kind": "scale",
        "prompt": "Mood?",
        "min": 0,
        "max": 10,
        "left": "Low",
        "middle": "So-so",
        "right": "High",
    },
    "view": {
        "kind": "likert",
        "prompt": "Your view?",
        "options": AGREE,
        "values": [-1, 0, 1],
        "not_applicable": "No idea",
        "statements": {"warm": {"left": "cold", "right": "warm"}, "dull": "It is dull", "new": "It is new"},
        "reverse": ["dull"],
    },
    "meals": {
        "kind": "likert",
        "prompt": "When?",
        "options": ["Noon", "Night"],
        "multiple": True,
        "not_applicable": "Never",
        "statements": {"tea": "Tea"},
    },
    "likes": {
        "kind": "slider",
        "prompt": "How tasty?",
        "min": 0,
        "max": 100,
        "left": "Not",
        "right": "Very",
        "statements": {"a": "Figs", "b": "Dates"},
        "optional": True,
    },
    "order": {"kind": "rank", "prompt": "Best first.", "statements": ROWS},
    "budget": {
        "kind": "sum",
        "prompt": "Share it.",
        "statements": {"a": "Rent", "b": "Food", "c": "Fun"},
        "total": 100,
    },
    "names": {
        "kind": "text",
        "prompt": "Two friends",
        "statements": {"one": "First", "two": "Second"},
        "min_length": 3,
        "max_length": 40,
    },
}
