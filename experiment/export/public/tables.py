"""The allow-list: the tables and columns that are published. Whatever is not named here stays out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from random import SystemRandom
from typing import Any

from experiment.design.measures import measures_of, measures_of_job
from experiment.design.paper_layout import paper_layout
from experiment.export.public.demographics import Treatment
from experiment.spec import Study
from experiment.spec.question import Question
from experiment.spec.step import Order
from experiment.storage.tidy import Column, Table

_PLACE = "participant condition wave step round item"
_UPLOAD = "search_term search_clicked medium upload_seconds upload_item upload_label"
_ALLOWED = {
    "participants": """participant condition status follow_up_status step excluded flags failed_checks search open_wave
        d d_excluded d_follow_up d_follow_up_excluded iat_order iat_error_rate iat_restarts iat_pause_seconds""",
    "ratings": f"{_PLACE} {_UPLOAD} rating_seconds",
    "uploads": f"{_PLACE} {_UPLOAD}",
    "answers": f"{_PLACE} question statement answer value seconds attempt",
    "pages": f"{_PLACE} attempt seconds",
    "measures": "participant condition wave",
    "shown": f"{_PLACE} position stimulus picked",
    "iat_trials": """participant wave step block trial pairing category stimulus side first_latency_ms latency_ms error
        lost_focus attempts task input""",
    "labels": "job item coder question label valid not_valid_because",
    "face_categories": "category faces female male non_binary not_face unresolved score",
    "judged_categories": "category judgements mean",
}
_NEW_ID = "A random id, made for this export alone."

Cell = Callable[[Any], Any]


def public_tables(study: Study, tables: Iterable[Table[Any]], treatments: Mapping[str, Treatment]) -> list[Table[Any]]:
    known = {table.name: table for table in tables if table.name in _ALLOWED}
    people = _new_ids("P", _values(known["participants"], "participant"))
    handed_in = known.get("ratings") or known.get("uploads")
    uploads = _new_ids("U", _values(handed_in, "upload_item") if handed_in else ())
    # By step and by the question's own id, as the tables name an answer.
    asked = {(each.step.id, study.questions[key].id): key for each in study.timelines for key in each.step.asks}
    treated = {place: treatments[key] for place, key in asked.items() if key in treatments}
    written = {place for place, key in asked.items() if not study.questions[key].is_public}

    def published(table: Table[Any]) -> Table[Any]:
        table = _allowed(study, table)
        if table.name == "labels":
            return _labels(table, uploads)
        if "participant" not in table.key:
            return table
        table = _answers(table, treated, written) if table.name == "answers" else _coarsened(study, table, treated)
        table = _renamed(table, {"participant": people, "upload_item": uploads})
        return replace(table, rows=lambda: sorted(table.rows(), key=_cell(table, "participant")))

    return [published(table) for table in known.values()]


def _allowed(study: Study, table: Table[Any]) -> Table[Any]:
    waves = range(1, study.wave_count + 1)
    coded = [measure.key for job in study.coding.values() for measure in measures_of_job(study, job)]
    of_the_design = {
        "participants": [
            *(f"wave_{wave}_status" for wave in waves),
            *(f"factor_{factor.id}" for factor in study.factors),
            *(f"order_{key}" for key in study.steps_like(Order)),
        ],
        "ratings": coded,
        "uploads": coded,
        "measures": [name for wave in waves for name in measures_of(study, wave)],
        "shown": [name for pool in study.stimuli.values() for name in pool.attributes],
    }
    names = {*_ALLOWED[table.name].split(), *of_the_design.get(table.name, ()), "simulated"}
    # A question of format 1 may have taken any name, so the question decides.
    own = {each.id: each.is_public for each in _own_columns(study, table.name)[1]}
    return replace(table, columns=[column for column in table.columns if own.get(column.name, column.name in names)])


def _own_columns(study: Study, table: str) -> tuple[str, list[Question]]:
    """In the paper's design, the step whose questions are columns of that table, and those questions."""
    layout = paper_layout(study)
    if layout and table == "ratings":
        return layout.rating.id, layout.questions
    if layout and layout.closing and table == "participants":
        return layout.closing.id, layout.demographics
    return "", []


def _coarsened(study: Study, table: Table[Any], treated: Mapping[tuple[str, str], Treatment]) -> Table[Any]:
    step, questions = _own_columns(study, table.name)
    by_column = {each.id: treated.get((step, each.id)) for each in questions}
    if table.name == "measures":
        by_column = {".".join(place): treatment for place, treatment in treated.items()}
    who = _cell(table, "participant")

    def column(old: Column[Any]) -> Column[Any]:
        if not (treatment := by_column.get(old.name)):
            return old
        meaning = f"{old.meaning} {treatment.words}"
        return replace(old, meaning=meaning, value=lambda row: treatment.publish(who(row), old.value(row)))

    return replace(table, columns=list(map(column, table.columns)))


def _answers(
    table: Table[Any], treated: Mapping[tuple[str, str], Treatment], written: set[tuple[str, str]]
) -> Table[Any]:
    who, step, question = (_cell(table, name) for name in ("participant", "step", "question"))

    def column(old: Column[Any]) -> Column[Any]:
        def value(row: Any) -> Any:
            if (step(row), question(row)) in written:
                return None
            treatment = treated.get((step(row), question(row)))
            return treatment.publish(who(row), old.value(row)) if treatment else old.value(row)

        meaning = f"{old.meaning} README.md says which questions are coarsened."
        return replace(old, meaning=meaning, value=value) if old.name in ("answer", "value") else old

    coarse = replace(table, columns=list(map(column, table.columns)))

    def rows() -> Iterable[Any]:
        """A multiple choice that is left empty becomes one row, or their number would tell how many were chosen."""
        key = [_cell(coarse, name) for name in table.key]
        return {tuple(cell(row) for cell in key): row for row in table.rows()}.values()

    return replace(coarse, meaning=f"{table.meaning} Free text is left empty.", rows=rows)


def _labels(table: Table[Any], uploads: Mapping[str, str]) -> Table[Any]:
    """Only the labels of published uploads. An item's labels keep their order, on which agreement depends."""
    item, job = _cell(table, "item"), _cell(table, "job")

    def rows() -> Iterator[Any]:
        kept = (row for row in table.rows() if item(row) in uploads)
        yield from sorted(kept, key=lambda row: (job(row), uploads[item(row)]))

    of_uploads = replace(table, rows=rows)
    return _renamed(of_uploads, {"item": uploads, "coder": _new_ids("C", _values(of_uploads, "coder"))})


def _renamed(table: Table[Any], ids: Mapping[str, Mapping[str, str]]) -> Table[Any]:
    def column(old: Column[Any]) -> Column[Any]:
        if old.name not in ids:
            return old
        meaning = old.meaning if old.name.endswith("item") else _NEW_ID
        return replace(old, meaning=meaning, value=lambda row: ids[old.name].get(str(old.value(row))))

    return replace(table, columns=list(map(column, table.columns)))


def _new_ids(letter: str, old: Iterable[str]) -> dict[str, str]:
    """Dealt from the system's randomness and stored nowhere, so that no seed leads back to the old ones."""
    shuffled = list(set(old))
    SystemRandom().shuffle(shuffled)
    return {key: f"{letter}{number:0{len(str(len(shuffled)))}}" for number, key in enumerate(shuffled, 1)}


def _cell(table: Table[Any], name: str) -> Cell:
    return next(column.value for column in table.columns if column.name == name)


def _values(table: Table[Any], name: str) -> Iterable[str]:
    return filter(None, map(_cell(table, name), table.rows()))
