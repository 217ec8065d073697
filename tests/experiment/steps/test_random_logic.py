"""Simulated people go through random timelines with logic. What they should get is worked out without the engine."""

from collections import Counter
from itertools import count
from random import Random

import pytest

from tests.experiment.steps.test_random_timelines import take_part
from tests.lab import read_csv
from tests.studies import factor, write_timeline

SCALE = {"kind": "slider", "prompt": "How much?", "min": 0, "max": 4, "left": "None", "right": "All"}
QUOTA = 2


class Ended(Exception):
    """Its argument is the status."""


class Design:
    """Each condition is written as an expression, and as a function of what the person has given so far."""

    def __init__(self, rng):
        self.rng, self.ids, self.questions, self.tests = rng, count(), {}, {}
        self.steps = {"start": {"kind": "set", "values": {"total": "0"}}}
        earlier = []
        self.timeline = ["start", self.ask(earlier), *self.block(earlier, 0, False, 4, 6)]
        self.seats = Counter()

    def condition(self, earlier):
        step, limit = self.rng.choice(earlier), self.rng.randint(1, 3)

        def is_low(known):
            return known.get(step, 99) < limit

        return self.rng.choice(
            [
                (f"{step}.n < {limit}", is_low),
                (f"not {step}.n < {limit}", lambda known: not is_low(known)),
                (f"{step}.n < {limit} or f == 'a'", lambda known: is_low(known) or known["f"] == "a"),
                (f"sum({step}.n, total) >= {limit}", lambda known: known.get(step, 0) + known["total"] >= limit),
            ]
        )

    def ask(self, earlier):
        name = f"s{next(self.ids)}"
        self.questions |= {"n": SCALE, f"more_{name}": SCALE | {"when": f"{name}.n > 1"}}
        self.steps[name] = {"kind": "questions", "questions": ["n", f"more_{name}"]}
        earlier.append(name)
        return name

    def block(self, earlier, depth, repeated, least=1, most=3):
        return [self.any_step(earlier, depth, repeated) for _ in range(self.rng.randint(least, most))]

    def any_step(self, earlier, depth, repeated):
        rng, name, before = self.rng, f"s{next(self.ids)}", [*earlier]
        kinds = ["questions", "questions", "set", "set", "end", *["group", "order"] * (depth < 2)]
        match kind := rng.choice(kinds + ["repeat", "quota"] * (not repeated)):
            case "questions":
                name, keys = self.ask(earlier), {}
            case "set":
                keys = {"values": {"total": f"sum(total, {rng.choice(earlier)}.n)"}}
            case "end":
                keys = {"status": rng.choice(["completed", "screened_out"]), "when": f"total == {rng.randint(2, 6)}"}
                self.tests[name] = lambda known: f"total == {known['total']:g}" == keys["when"]
            case "quota":
                source, self.tests[name, "cell"] = self.condition(earlier)
                keys = {"cells": [{"id": "some", "when": source, "limit": QUOTA}]}
            case "order":
                keys = {"steps": [self.any_step([*earlier], depth + 1, repeated) for _ in range(3)], "take": 2}
            case "group":
                keys = {"steps": self.block(earlier, depth + 1, repeated)}
            case _:
                keys = {"over": "items", "steps": self.block([*earlier], depth + 1, True)}
        self.steps[name] = {"kind": kind} | self.steps.get(name, {}) | keys
        # Nested conditions on one answer could contradict each other, which `check` would refuse.
        if kind != "end" and not depth and rng.random() < 0.5:
            self.steps[name]["when"], self.tests[name] = self.condition(before)
        return name

    def write(self, folder):
        keys = {"factors": [factor("f", "a", "b")], "lists": {"items": ["ant", "bee"]}, "questions": self.questions}
        recruitment = {"bonus": "total / 10", "max_bonus": 1}
        return write_timeline(folder, timeline=self.timeline, steps=self.steps, recruitment=recruitment, **keys)

    def follow(self, ids, row, sent, known, done, number=0):
        """Add each page and answer that someone should have to `done`. Raises Ended."""
        for name in ids:
            step = self.steps[name]
            if name in self.tests and not self.tests[name](known):
                known.pop(name, None)
            elif step["kind"] == "questions":
                known[name] = float(sent[f"{name}-{number}-1"]["answer_n"])
                done += [(name, str(number or ""), key) for key in step["questions"][: 1 + (known[name] > 1)]]
            elif step["kind"] == "set":
                known["total"] += known.get(step["values"]["total"].removeprefix("sum(total, ").removesuffix(".n)"), 0)
            elif step["kind"] == "end":
                raise Ended(step["status"])
            elif step["kind"] == "quota" and self.tests[name, "cell"](known):
                if self.seats[name] >= QUOTA:
                    raise Ended("quota_full")
                known["seats"].append(name)
            elif step["kind"] == "repeat":
                for each in (1, 2):
                    self.follow(step["steps"], row, sent, known, done, each)
            elif "steps" in step:
                inside = row[f"order_{name}"].split() if step["kind"] == "order" else step["steps"]
                self.follow(inside, row, sent, known, done, number)


@pytest.mark.parametrize("seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 10))])
def test_each_person_gets_their_branches_their_values_and_their_ending(make_lab, tmp_path, seed):
    design = Design(Random(seed))
    lab = make_lab(study=design.write(tmp_path)).rehearsal()
    people = [take_part(lab, f"simulated-{number}", 1) for number in range(5)]
    export = lab.export()
    answers = read_csv(export / "answers.csv")
    for row, sent in zip(read_csv(export / "participants.csv"), people, strict=True):
        known, done, status = {"f": row["factor_f"], "total": 0, "seats": []}, [], "completed"
        try:
            design.follow(design.timeline, row, sent, known, done)
        except Ended as ended:
            (status,) = ended.args
        design.seats.update(known["seats"] if status == "completed" else ())
        own = [
            (each["step"], each["round"], each["question"])
            for each in answers
            if each["participant"] == row["participant"]
        ]
        assert (own, row["status"], float(row["value_total"])) == (done, status, known["total"])
        assert row["bonus"] == (str(min(1.0, known["total"] / 10)) if status == "completed" else "")
