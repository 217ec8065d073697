"""python -m analysis.power"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
import rich.box
import rich.table
from pandas.api.types import is_numeric_dtype
from rich.console import Console
from rich.progress import Progress

from analysis.data.live import bundled_plan, read_plan
from analysis.data.sources import load
from analysis.page import Note, Page, Section, Table, provenance, write_page
from analysis.page.writing import shown_cells
from analysis.power.assumptions import AssumptionError, assume
from analysis.power.simulation import simulate
from analysis.power.summary import Pay, full_curve, sections
from iat.tables import TableError, read_text


class _Number(click.FloatRange):
    """A range of numbers that refuses NaN, which click's own range lets through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is not a finite number", param, ctx)


# Output sent to a file on Windows is in a code page that has no minus sign.
_PLAIN_DASHES = str.maketrans("−—", "--")
_SHARE, _SD, _POSITIVE = _Number(0, 1, max_open=True), _Number(0, 1e9), _Number(0, 1e9, min_open=True)


def _effects(ctx: click.Context, param: click.Parameter, pairs: Sequence[str]) -> dict[str, float]:
    effects: dict[str, float] = {}
    for pair in pairs:
        key, equals, size = (part.strip() for part in pair.partition("="))
        if not equals or key in effects:
            raise click.BadParameter(f"{pair!r}: give each effect once, as OUTCOME=SIZE, such as strength=0.05")
        effects[key] = _Number().convert(size, param, ctx)
    return effects


@click.command(context_settings={"show_default": True})
@click.argument("pilot", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--study", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Your own study file.")
@click.option(
    "--effect",
    "effects",
    multiple=True,
    callback=_effects,
    metavar="OUTCOME=SIZE",
    help="A true difference, in the outcome's own units. OUTCOME.CONDITION names the condition that it raises.",
)
@click.option("--items", type=click.IntRange(1, 10_000), help="Items in the pool.")
@click.option("--rounds", type=click.IntRange(1, 10_000), help="Rounds for each participant.")
@click.option("--dropout", type=_SHARE, help="The share who drop out or are excluded.")
@click.option("--sd-participant", type=_SD, help="The SD of participants' true means on an outcome with rounds.")
@click.option("--sd-item", type=_SD, help="The SD of items' means.")
@click.option("--sd-round", type=_POSITIVE, help="The SD of what is left in a single round.")
@click.option("--sd", type=_POSITIVE, help="The SD of an outcome that is measured once, and is no D.")
@click.option("--explained", type=_SHARE, help="The share of an outcome's variance that its covariates explain.")
@click.option("--missing", type=_SHARE, help="The share of finishers who skip an outcome, or miss its later wave.")
@click.option("--sd-d", type=_POSITIVE, help="The SD of true D scores, without the IAT's error.")
@click.option("--iat-reliability", type=_Number(0, 1, min_open=True), help="The share of D's variance that is true.")
@click.option("--iat-loss", type=_SHARE, help="The share of finishers who get no D.")
@click.option("--hourly-pay", type=_SD, help="By default, what the study file's reward comes to.")
@click.option("--minutes", type=_POSITIVE, help="The length of a session; by default the study file's.")
@click.option("--fee", type=_Number(0, 1), default=0.0, help="The recruiter's fee, as a share of the pay.")
@click.option("--simulations", type=click.IntRange(100, 100_000), default=4_000, help="Studies to simulate.")
@click.option("--seed", type=click.IntRange(min=0), default=1, help="The same seed gives the same answer.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for report.html and power.csv.")
def main(
    pilot: Path | None,
    study: Path | None,
    effects: dict[str, float],
    hourly_pay: float | None,
    minutes: float | None,
    fee: float,
    simulations: int,
    seed: int,
    out: Path | None,
    **stated: float | None,
) -> None:
    """Find how many participants a study's primary tests need, and what they will cost.

    The study is the bundled one, the file in --study, or that of PILOT, which is an export or a ratings table.
    An option wins over what the pilot measured.
    """
    if pilot and study:
        raise click.UsageError("A pilot brings its own study, so give either PILOT or --study.")
    try:
        data = load(pilot) if pilot else None
        plan = data.plan if data else read_plan(read_text(study), str(study), study.parent) if study else bundled_plan()
        assumptions = assume(plan, {name: value for name, value in stated.items() if value is not None}, effects, data)
    except (TableError, AssumptionError) as error:
        raise click.ClickException(str(error)) from None

    warnings = data.warnings if data else ()
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    with Progress(console=Console(stderr=True)) as progress:
        advance: Callable[[int], None] = partial(progress.advance, progress.add_task("Simulating", total=simulations))
        curve = simulate(assumptions, simulations, seed, advance)
    hourly = plan.reward * 60 / plan.minutes if hourly_pay is None else hourly_pay
    answer = sections(assumptions, curve, Pay(hourly, minutes or plan.minutes, fee))
    subtitle = "The pilot's data is itself simulated." if data and data.simulated else ""
    _print(subtitle, answer)

    if out:
        hashes = {f"SHA-256 of {name}": digest for name, digest in data.hashes.items()} if data else {}
        facts = hashes | provenance([study] if study else [], seed)
        page = Page(f"Power: {plan.title}", answer, subtitle, simulated=True, provenance=facts, warnings=warnings)
        try:
            path = write_page(page, out, {"power.csv": full_curve(curve)})
        except TableError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            raise click.ClickException(f"{error.filename or out}: {error.strerror}") from None
        click.echo(f"Wrote {path} and {out / 'power.csv'}.")


def _print(subtitle: str, answer: Sequence[Section]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if subtitle:
        console.print(subtitle, end="\n\n")
    for block in (block for section in answer for block in section.blocks):
        if isinstance(block, str | Note):
            console.print(block if isinstance(block, str) else block.text, end="\n\n")
        elif isinstance(block, Table):
            table = rich.table.Table(box=rich.box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
            for name, values in block.frame.items():
                table.add_column(str(name), justify="right" if is_numeric_dtype(values) else "left", overflow="fold")
            for row in shown_cells(block):
                table.add_row(*(cell.translate(_PLAIN_DASHES) for cell in row))
            console.print(block.caption)
            console.print(table)


if __name__ == "__main__":
    main(prog_name="python -m analysis.power")
