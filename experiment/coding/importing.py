"""Importing labels that were made elsewhere. All of a table is taken, or none of it."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path

from sqlalchemy import func, insert, select

from experiment.coding.coders import MAX_ID_CHARACTERS, clean_name, find_coder, pseudonym_of, took_part
from experiment.coding.items import locked_or_new, settle
from experiment.coding.schemes import Scheme, scheme_of
from experiment.coding.uploads import queue_new_uploads
from experiment.common.clock import now
from experiment.design.current import current_study
from experiment.spec.coding import FACES
from experiment.spec.question import Question
from experiment.storage.coding_models import Coder, Face, Item, Job, Label
from experiment.storage.database import db, writing
from experiment.storage.events import log_action
from experiment.storage.site import is_rehearsal
from iat.tables import Table, TableError, name_key, read_table, tidy
from iat.tables.numerals import readings
from iat.tables.spreadsheet import unguard

_ANOTHER_ANSWER = "this coder has already given this item another answer"


@dataclass
class Imported:
    dry_run: bool
    not_valid: int = 0
    new: int = 0
    known: int = 0
    uncounted: int = 0

    def __str__(self) -> str:
        notes = {
            "Dry run, so nothing was changed. Labels to import" if self.dry_run else "Labels imported": self.new,
            "Of those, kept but not counted (beyond what the rule needs, or voided)": self.uncounted,
            "Skipped as already there": self.known,
            "Skipped as not valid": self.not_valid,
        }
        return " ".join(f"{note}: {count:,}." for at, (note, count) in enumerate(notes.items()) if count or not at)


class _DryRun(Exception):
    """Rolls the import back."""


def import_labels(source: Path | bytes, name: str | None = None, *, dry_run: bool) -> Imported:
    whole = read_table(source, name=name, expect=["job", "item", "coder", "label"], language=current_study().language)
    if not len(whole):
        raise TableError(f"{whole.name}: has no labels")
    if not is_rehearsal() and (simulated := whole.flags("simulated", default=False)).any():
        raise whole.error(int(simulated.argmax()), "simulated", "simulated labels cannot go into a real study")
    table = whole.select(whole.flags("valid", default=True))
    jobs = [job.lower() for job in table.text("job")]
    declared = current_study().coding
    for index, job in enumerate(jobs):
        if job not in declared:
            choices = ", ".join(declared) or "it has no [coding] table"
            raise table.error(index, "job", f"{job[:60]!r} is none of the study's jobs: {choices}")
    outcome = Imported(dry_run, not_valid=len(whole) - len(table))
    with suppress(_DryRun), writing():
        for job in sorted(set(jobs)):
            _import_job(locked_or_new(job), table.select(each == job for each in jobs), outcome)
        if dry_run:
            raise _DryRun
        if outcome.new:
            log_action(f"Imported {outcome.new:,} labels")
    return outcome


def _import_job(job: Job, table: Table, outcome: Imported) -> None:
    queue_new_uploads(job)
    query = select(Label.item_id, Label.coder_id, Label.value).join(Coder).where(Coder.job == job.name)
    given = {(item, coder): value for item, coder, value in db.session.execute(query)}
    scheme, is_participant = scheme_of(job.name), cache(took_part)
    new = []
    for (item, coder), (index, value) in _labels(scheme, job, table, outcome).items():
        if (item, coder.id) not in given:
            if is_participant(coder.recruiter_id):
                raise table.error(index, "coder", f"{coder.recruiter_id!r} took part in the study, and cannot code it")
            new.append((item, coder.id, value))
        elif given[item, coder.id] == value:
            outcome.known += 1
        else:
            raise table.error(index, "label", _ANOTHER_ANSWER)
    if new:
        last_id = db.session.scalar(select(func.max(Label.id))) or 0
        labels = [{"item_id": item, "coder_id": coder, "value": value, "saved_at": now()} for item, coder, value in new]
        db.session.execute(insert(Label), labels)
        settle(job, [item for item, _, _ in new])
        uncounted = select(func.count(Label.id)).join(Coder).where(Coder.job == job.name, Label.id > last_id)
        outcome.uncounted += db.session.scalar(uncounted.where(Label.place.is_(None))) or 0
        outcome.new += len(new)


def _labels(scheme: Scheme, job: Job, table: Table, outcome: Imported) -> dict[tuple[int, Coder], tuple[int, str]]:
    """Gather the rows, which each answer one question, into a label for each item and coder, with its first row."""
    pairs = list(zip(_items(scheme, table), _coders(job, table), strict=True))
    first: dict[tuple[int, Coder], int] = {}
    answers: dict[tuple[int, Coder], dict[str, str]] = {pair: {} for pair in pairs}
    for index, (pair, (asked, answer)) in enumerate(zip(pairs, _answers(scheme, table), strict=True)):
        first.setdefault(pair, index)
        outcome.known += asked in answers[pair]
        if answers[pair].setdefault(asked, answer) != answer:
            raise table.error(index, "label", _ANOTHER_ANSWER)
    for pair, index in first.items():
        for question in scheme.questions:
            if question.id not in answers[pair] and not question.optional:
                raise table.error(index, "question", f"this coder and item also need a row for {question.id}")
    return {
        pair: (index, scheme.pack([answers[pair].get(question.id, "") for question in scheme.questions]))
        for pair, index in first.items()
    }


def _answers(scheme: Scheme, table: Table) -> list[tuple[str, str]]:
    """Return each row's question and answer. A job with one question need not name it."""
    ids = [question.id for question in scheme.questions]
    cells = table.text("question") if len(ids) > 1 or table.has("question") else [""] * len(table)
    asked = [cell.lower() or (ids[0] if len(ids) == 1 else "") for cell in cells]
    for index, cell in enumerate(asked):
        if cell not in ids:
            raise table.error(index, "question", f"{cell[:60]!r} is none of {', '.join(ids)}")
    labels, found = table.text("label"), dict[int, str]()
    for question in scheme.questions:
        rows = [
            each == question.id and bool(label or not question.optional)
            for each, label in zip(asked, labels, strict=True)
        ]
        values = _values(scheme, question, table.select(rows))
        found |= dict(zip(compress(range(len(table)), rows), values, strict=True))
    return [(each, found.get(index, "")) for index, each in enumerate(asked)]


def _items(scheme: Scheme, table: Table) -> list[int]:
    own = select(Item.key, Item.id).where(Item.job == scheme.name)
    exact = dict(db.session.execute(select(Face.name, Face.item_id) if scheme.job.of == FACES else own).all())
    folded = {key.casefold(): item for key, item in exact.items()}
    items = []
    for index, cell in enumerate(table.text("item")):
        key = tidy(unguard(cell))
        if (item := exact.get(key) or folded.get(key.casefold())) is None:
            advice = "; take it from upload_item in ratings.csv or uploads.csv" if scheme.job.is_of_uploads else ""
            raise table.error(index, "item", f"the job {scheme.name} has no item {key[:100]!r}{advice}")
        items.append(item)
    return items


def _coders(job: Job, table: Table) -> list[Coder]:
    found: dict[str, Coder] = {}
    cells = table.text("coder")
    for index, cell in enumerate(cells):
        if cell not in found:
            if (name := clean_name(unguard(cell))) is None:
                raise table.error(index, "coder", f"must be an id or a name of 1 to {MAX_ID_CHARACTERS} characters")
            found[cell] = _coder(job, name)
    return [found[cell] for cell in cells]


def _coder(job: Job, name: str) -> Coder:
    """Find a coder by their pseudonym in any job or by the id that they give at the link, or else add one."""
    if coder := find_coder(job.name, name.lower()) or find_coder(job.name, pseudonym_of(name)):
        return coder
    name = db.session.scalar(select(Coder.recruiter_id).where(Coder.pseudonym == name.lower()).limit(1)) or name
    coder = Coder(job=job.name, pseudonym=pseudonym_of(name), recruiter_id=name)
    db.session.add(coder)
    db.session.flush()
    return coder


def _values(scheme: Scheme, question: Question, table: Table) -> list[str]:
    if scale := question.grid:
        numbers = table.numbers("label").tolist()
        for index, number in enumerate(numbers):
            if not scale.low <= number <= scale.high:
                raise table.error(index, "label", f"must be a number from {scale.low:g} to {scale.high:g}")
        return [str(number + 0.0) for number in numbers]
    labels = scheme.labels[question.id]
    exact = labels | {label: label for label in labels.values()}
    # A loose spelling that two options share, as "<30" and ">30" may, means neither.
    loose: dict[str, set[str]] = defaultdict(set)
    for text, label in exact.items():
        loose[_spelling(text)].add(label)
    values: list[str] = []
    for index, cell in enumerate(table.text("label")):
        meanings = {exact[unguard(cell)]} if unguard(cell) in exact else loose[_spelling(cell)] if cell else set()
        if len(meanings) != 1:
            choices = ", ".join(name if label == name else f"{label} ({name})" for name, label in labels.items())
            raise table.error(index, "label", f"{cell[:60]!r} is none of {choices}")
        values += meanings
    return values


def _spelling(cell: str) -> str:
    """Return a key for matching labels, which is the same for -1 and -1.0, and for Non-binary and non_binary."""
    if numbers := readings(unguard(cell)):
        return f"{min(numbers.values(), key=abs) + 0.0:g}"
    return name_key(cell)
