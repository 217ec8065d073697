"""The server's time for a page of 50 questions that each have a `when`, beside the same page without any."""

import time
from statistics import median

from experiment.settings import Settings
from experiment.web.app import create_app
from tests.benchmarks.running import run_on_disk
from tests.benchmarks.targets import verdict
from tests.lab import Lab
from tests.studies import write_timeline

QUESTIONS, ROUNDS, MOST_EXTRA = 50, 100, 0.2
CHOICE = {"kind": "choice", "prompt": "Which one?", "options": ["The first", "The second", "The third"]}
ANSWERS = {f"answer_q{number}": "The first" for number in range(QUESTIONS + 1)}
# All of them hold, so that each page shows and stores as much as the one without.
WHENS = {
    "no conditions": None,
    "on an earlier page's answer": "about.age >= {number} / 10 and round > 0",
    "on an answer of the same page": "page.q0 == 'The first' or about.age < {number}",
}


def visitor_at_the_page(folder, when):
    folder.mkdir()
    questions = {"age": {"kind": "number", "prompt": "Age?", "min": 0, "max": 120}, "q0": CHOICE}
    questions |= {f"q{n}": CHOICE | ({"when": when.format(number=n)} if when else {}) for n in range(1, QUESTIONS + 1)}
    steps = {
        "about": {"kind": "questions", "questions": ["age"]},
        "rounds": {"kind": "repeat", "over": "items", "steps": ["page"]},
        "page": {"kind": "questions", "questions": list(questions)[1:]},
    }
    items = {"items": [f"item {number}" for number in range(ROUNDS + 1)]}
    study = write_timeline(folder, timeline=["about", "rounds"], lists=items, questions=questions, steps=steps)
    app = create_app(Settings(data=folder / "data", study=study))
    visitor, serve = Lab(app, folder).visitor().go_to("about"), app.wsgi_app

    def timed(*request):
        start = time.process_time()
        reply = serve(*request)
        visitor.milliseconds = 1000 * (time.process_time() - start)
        return reply

    app.wsgi_app = timed
    visitor.post({"answer_age": "30"})
    return visitor


def main(folder):
    visitors = {name: visitor_at_the_page(folder / str(at), when) for at, (name, when) in enumerate(WHENS.items())}
    times = {name: [] for name in visitors}
    for _ in range(ROUNDS):
        for name, visitor in visitors.items():
            visitor.request("POST", "/study", data=visitor.page.hidden | ANSWERS).raise_for_status()
            times[name].append(visitor.milliseconds)
    plain = median(times["no conditions"])
    for name, each in times.items():
        print(f"{name:32}{median(each):6.1f} ms of processor{median(each) / plain - 1:+7.0%}")
    worst = max(map(median, times.values())) / plain - 1
    return verdict(f"{QUESTIONS} conditions cost a page at most {MOST_EXTRA:.0%} more", worst <= MOST_EXTRA)


if __name__ == "__main__":
    run_on_disk(main)
