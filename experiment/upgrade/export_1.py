"""Converting an export without rounds.csv, as releases before that table wrote them. This is frozen.

Those releases gave a study of one fixed shape ratings.csv in place of the general tables, and shorter names.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from math import isnan, nan
from statistics import fmean
from typing import Any, NamedTuple

from experiment.spec.measure import Measure
from experiment.spec.study import Study, per_study
from iat.tables import Table, listing
from iat.tables.sheets import StoredNumber
from iat.tables.spreadsheet import unguard

# The files that it may read besides today's.
FILES = ("ratings.csv", "shown.csv", "pages.csv")
# The columns of ratings.csv and participants.csv, whose names a question's column cannot have.
RESERVED_IDS = re.compile(
    r"""participant | condition | round | item | simulated | medium | rating_seconds | source_url | status | step | d
    | flags | excluded | exclusion_reason | withdrawal_requested | assignment_block | study_hash | search
    | consented_at | finished_at | duration_seconds | (upload|search|iat|d|follow_up|recruiter)_.*""",
    re.VERBOSE,
)
_SHAPE = re.compile(r"(text )*repeat (search )?questions end (iat )?(questions )?")
_PLACE = ("participant", "condition", "wave", "step", "round", "item")

Row = dict[str, Any]
Open = Callable[..., Table]  # opens a file by its name, and the columns that it must have
Measures = Mapping[int, Collection[Measure]]  # by wave


class Converted(NamedTuple):
    """The tables that the export lacks, by file name, and a sentence for each sign that it was cut short."""

    tables: dict[str, Table]
    gaps: list[str]


@per_study
def has_short_names(study: Study) -> bool:
    """Whether a study has the shape whose pictures, results and columns were released without their step's id."""
    top = [study.steps[key] for key in study.timeline]
    at = next((at for at, step in enumerate(top, 1) if step.kind == "repeat"), 0)
    inner = [study.steps[key] for key in top[at - 1].children] if at else []
    kinds = [*(step.kind for step in top[:at] + inner), "end", *(step.kind for step in top[at:])]
    steps = top + inner
    asked = [study.questions[key] for step in steps for key in step.asks]
    return (
        len(study.factors) == 1
        and bool(_SHAPE.fullmatch(" ".join(kinds) + " "))
        and not any(step.when or step.variants for step in steps if step.kind not in ("search", "text"))
        and not any("." in key for step in steps for key in step.when)
        and all(each.is_single and not (each.is_check or RESERVED_IDS.fullmatch(each.id)) for each in asked)
        and [wave.timeline for wave in study.waves] in ([], [(step.id,) for step in top if step.kind == "iat"])
    )


def convert(study: Study, measures: Measures, files: Collection[str], table: Open) -> Converted:
    """Make the general tables that an export lacks. `files` names those that it was written with."""
    if "rounds.csv" in files:
        return Converted({}, [])
    if has_short_names(study):
        return _from_ratings(study, measures, files, table)
    return _from_pages(study, measures, files, table)


def _from_ratings(study: Study, measures: Measures, files: Collection[str], table: Open) -> Converted:
    inside = {each.step.kind: each for each in study.timelines if each.repeat}
    rating, repeated = inside["questions"], {each.step.id for each in inside.values()}
    by_round = [each for each in measures[1] if each.step in repeated]
    outcomes = {name for each in study.analysis.outcomes for name in (each.measure, each.minus)}
    tested = [each.key for each in by_round if each.source == "answer" and each.name in outcomes]
    rated = table("ratings.csv", *_PLACE[:2], "item", *tested)
    rounds = _rows(rated, *_PLACE, numbers=("rating_seconds", "upload_seconds"))
    for row in rounds:
        searching = 0 if isnan(row["upload_seconds"]) else row["upload_seconds"]
        row.update(wave=1, step=rating.parents[0].id, seconds=row["rating_seconds"] + searching)
    for measure in by_round:
        _add(rounds, measure.name, _values(rated, measure.key, measure))
    uploads = _rows(rated, *_PLACE, "upload_item", numbers=("search_clicked", "upload_label"))
    tables = {
        "rounds.csv": _table(rated.name, [*_PLACE, "seconds", *(each.name for each in by_round)], rounds),
        "uploads.csv": _uploads(rated.name, [row | {"wave": 1} for row in uploads]),
    }
    if "measures.csv" not in files:
        tables["measures.csv"] = _measures(measures, by_round, rounds, table("participants.csv", "d"))
    found = Counter((row["participant"], 1, rating.step.id) for row in rounds)
    gaps = _gaps(study, table, "ratings.csv", "rounds", found, lambda step: step.id == rating.step.id)
    return Converted(tables, list(gaps))


def _measures(measures: Measures, by_round: Sequence[Measure], rounds: list[Row], people: Table) -> Table:
    """Make measures.csv from participants.csv and the means of the rounds."""
    rounds_of = defaultdict(list)
    for row in rounds:
        rounds_of[row["participant"]].append(row)
    rows = []
    for wave, declared in measures.items():
        own = [row | {"wave": wave} for row in _rows(people, *_PLACE[:2])]
        for measure in (each for each in declared if each not in by_round):
            column = "d_follow_up" if wave > 1 and measure.key == "d" else measure.key
            _add(own, measure.name, _values(people, column, measure))
        rows += own
    for row in (row for row in rows if row["wave"] == 1):
        for name in (each.name for each in by_round if not each.options):
            row[name] = _mean([each[name] for each in rounds_of[row["participant"]]])
    names = dict.fromkeys(each.name for declared in measures.values() for each in declared)
    return _table(people.name, [*_PLACE[:3], *names], rows)


def _from_pages(study: Study, measures: Measures, files: Collection[str], table: Open) -> Converted:
    def read(name: str, *texts: str, numbers: Sequence[str] = ()) -> tuple[Table, list[Row]]:
        found = table(name, *_PLACE, *texts) if name in files else Table(name, [], [], [])
        return found, _rows(found, *_PLACE, *texts, numbers=("wave", "round", "attempt", *numbers))

    _, answers = read("answers.csv", "question", "statement", "answer", numbers=("value", "seconds"))
    _, pages = read("pages.csv", numbers=("seconds",))
    stimuli, shown = read("shown.csv", "stimulus", "picked")
    handed_in, uploads = read("uploads.csv", numbers=("upload_seconds", "search_clicked"))
    _add(shown, "picked", stimuli.flags("picked", default=False).tolist())
    coded = {each.key: each for declared in measures.values() for each in declared if each.source == "coding"}
    for key, measure in coded.items():
        _add(uploads, key, _values(handed_in, key, measure))
    _add(uploads, "upload_item", [row["upload_item"] for row in _rows(handed_in, "upload_item")])
    labels = [key for key, each in coded.items() if _is_label(study, each)]
    for row in uploads:
        row.update(seconds=row["upload_seconds"], upload_label=next((row[k] for k in labels if not isnan(row[k])), nan))

    rounds = _rounds(study, measures, [*pages, *answers, *uploads, *shown])
    names = dict.fromkeys(each.name for declared in measures.values() for each in declared)
    tables = {"rounds.csv": _table("answers.csv", [*_PLACE, "seconds", *names], rounds)}
    tables["uploads.csv"] = _uploads("uploads.csv", uploads, *coded)
    timed = {each.step.id for each in study.timelines if each.repeat and each.wave == 1 and not each.children}
    timed = timed if study.analysis.exclusions.min_median_round_seconds else set()
    due: dict[tuple[str, str], tuple[list[Row], Callable[[Any], int]]] = {
        ("answers.csv", "answers"): (answers, lambda step: sum(study.questions[k].kind != "text" for k in step.asks)),
        ("shown.csv", "pages of stimuli"): (shown, lambda step: step.kind == "show"),
        ("uploads.csv", "uploads"): (uploads, lambda step: step.kind == "search"),
        ("pages.csv", "pages"): (pages, lambda step: step.id in timed and not step.asks and step.kind != "search"),
    }
    gaps: list[str] = []
    for (file, what), (rows, count) in due.items():
        entries = {(row["participant"], row["wave"], row["step"], _number(row), row.get("question")) for row in rows}
        gaps += _gaps(study, table, file, what, Counter(each[:3] for each in entries), count)
    return Converted(tables, gaps)


def _is_label(study: Study, measure: Measure) -> bool:
    """Whether coders' results are the paper's labels of gender."""
    jobs = [study.coding[key] for key in ("images", "texts") if key in study.coding]
    of_job = any(measure.key == job.column(job.questions[0]) for job in jobs)
    return of_job and sorted(measure.values.values()) == [-1, 0, 1]


def _rounds(study: Study, measures: Measures, entries: list[Row]) -> list[Row]:
    """Make the rows of rounds.csv from those of the tables of pages, answers, uploads and stimuli."""
    places = {(each.wave, each.step.id): each.repeat.id for each in study.timelines if each.repeat}
    grouped = defaultdict(list)
    for row in entries:
        if repeat := places.get((row["wave"], row["step"])):
            grouped[row["participant"], row["condition"], row["wave"], repeat, row["round"], row["item"]].append(row)
    rounds = []
    for place, rows in grouped.items():
        seconds = {(row["step"], _number(row, "attempt") or 1): row.get("seconds", nan) for row in reversed(rows)}
        known = [each for each in seconds.values() if not isnan(each)]
        made = rows[0] | dict(zip(_PLACE, place, strict=True)) | {"seconds": sum(known) if known else nan}
        for measure in measures[place[2]]:
            made[measure.name] = _in_round(study, measure, [row for row in rows if row["step"] == measure.step])
        rounds.append(made)
    return rounds


def _in_round(study: Study, measure: Measure, rows: list[Row]) -> float | str:
    """Return a measure's value from its step's rows in one round."""
    if measure.source == "coding":
        return next((row[measure.key] for row in rows if measure.key in row), nan)
    if measure.picks:
        return _mean([_is_picked(study, row, *measure.picks) for row in rows if row.get("picked")])
    rows = [row for row in rows if row.get("question") == measure.key]
    last = max((_number(row, "attempt") for row in rows), default=0)
    rows = [row for row in rows if _number(row, "attempt") == last]
    if measure.options:
        return "; ".join(row["answer"] for row in rows if row["answer"])
    turned = sum(measure.scale)
    values = [turned - row["value"] if row["statement"] in measure.reverse else row["value"] for row in rows]
    values = [value for value in values if not isnan(value)]
    return nan if not values else fmean(values) if measure.statements else sum(values)


def _is_picked(study: Study, row: Row, attribute: str, value: str) -> float:
    """Look the stimulus up in the pool of the row's own condition, since another pool may use the same id."""
    if all(each.id != row["condition"] for each in study.conditions):  # the reader refuses that row
        return nan
    placed: Any = study.timelines.steps(row["condition"], int(row["wave"])).get(row["step"])
    stimulus = placed and study.stimuli[placed.step.stimuli].by_id.get(unguard(row["stimulus"]))
    return float(stimulus.value_of(attribute) == value) if stimulus and attribute in stimulus.attributes else nan


def _gaps(
    study: Study, table: Open, file: str, what: str, found: Counter[Any], count: Callable[[Any], int]
) -> Iterator[str]:
    """Compare the entries `found` for each participant, wave and step with the `count` that a finisher must have."""
    for wave in range(1, study.wave_count + 1):
        status = {1: "status", 2: "follow_up_status"}.get(wave, f"wave_{wave}_status")
        steps = [each for each in study.timelines if each.wave == wave and each.is_for_all and count(each.step)]
        due = Counter[Any]()
        for row in _rows(table("participants.csv"), "participant", "condition", status):
            for each in (each for each in steps if (each.condition.id, "completed") == (row["condition"], row[status])):
                due[row["participant"], wave, each.step.id] = count(each.step) * each.rounds
        if lacking := due - found:
            who = sorted({participant for participant, _, _ in lacking})
            yield (
                f"{file} lacks {lacking.total():,} of the finishers' {due.total():,} {what}"
                f"{f' of wave {wave}' * (wave > 1)}, from {len(who):,} participant{'s' * (len(who) > 1)} "
                f"({listing(who, 5)})."
            )


def _rows(table: Table, *texts: str, numbers: Sequence[str] = ()) -> list[Row]:
    """Read these columns, of which an absent one is empty. Each row keeps its place, for error messages."""
    rows: list[Row] = [{"from": (table.name, number)} for number in table.row_numbers]
    for name in texts:
        _add(rows, name, table.text(name) if table.has(name) else [""] * len(rows))
    for name in numbers:
        _add(rows, name, table.numbers(name).tolist() if table.has(name) else [nan] * len(rows))
    return rows


def _values(table: Table, column: str, measure: Measure) -> list[Any]:
    """Read a measure's column. A participant's numeric choice is there as the option that was chosen."""
    if measure.source == "answer" and measure.values:
        return [measure.values.get(unguard(row[column]), nan) for row in _rows(table, column)]
    return [row[column] for row in (_rows(table, column) if measure.options else _rows(table, numbers=[column]))]


def _add(rows: list[Row], name: str, values: Sequence[Any]) -> None:
    for row, value in zip(rows, values, strict=True):
        row[name] = value


def _number(row: Row, name: str = "round") -> float:
    return 0 if isnan(row[name]) else float(row[name])


def _mean(values: list[float]) -> float:
    return fmean(given) if (given := [value for value in values if not isnan(value)]) else nan


def _uploads(name: str, rows: list[Row], *coded: str) -> Table:
    return _table(name, [*_PLACE, "search_clicked", "upload_item", "upload_label", *coded], rows)


def _table(name: str, header: list[str], rows: list[Row]) -> Table:
    @lru_cache(maxsize=4096, typed=True)  # most cells repeat, and one copy of each saves most of the memory
    def cell(value: float | str) -> str:
        return value if isinstance(value, str) else "" if isnan(value) else StoredNumber(f"{value}".removesuffix(".0"))

    cells = [[cell(row.get(column, "")) for column in header] for row in rows]
    return Table(name, header, cells, [row["from"][1] for row in rows], ",", [row["from"][0] for row in rows])
