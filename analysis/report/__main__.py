"""python -m analysis.report"""

import gc
from dataclasses import replace
from pathlib import Path

import click

from analysis.data.sources import load
from analysis.papers.files import edited
from analysis.papers.record import read_record, warnings
from analysis.report import sample_file
from analysis.report.document import write_report
from iat.tables import TableError


@click.command()
@click.argument("source", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="report",
    show_default=True,
    help="The folder for report.html, results.csv, tables, figures, the Method section, and files for SPSS and R.",
)
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True, help="For the permutation tests.")
@click.option(
    "--male-end",
    type=click.Choice(["low", "high"]),
    help="Which end of the rating scale means male, if it asks about gender in words that are not recognised.",
)
@click.option(
    "--plan",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The registered plan.json, to list deviations from. Default: the plan in force at the first consent.",
)
def main(source: Path | None, out: Path, seed: int, male_end: str | None, plan: Path | None) -> None:
    """Analyse an experiment.

    SOURCE is an export (a folder or a zip), or a ratings table in the column layout of the paper's authors.
    Without it, the live data in BIASLAB_DATA is analysed.
    """
    try:
        data = load(source)
        if male_end:
            data.plan = replace(data.plan, male_end=1 if male_end == "high" else -1)
        record = read_record(data, plan)
        if record and record.compared:
            data.plan = replace(data.plan, unplanned=record.compared.unplanned)
        data.warnings = [*data.warnings, *warnings(record)]
        path = write_report(data, out, seed, record)
    except TableError as error:
        raise click.ClickException(str(error)) from None
    except OSError as error:
        raise click.ClickException(f"{error.filename or out}: {error.strerror}") from None
    for warning in data.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if sample_file.is_foreign(sample := out / sample_file.NAME):
        click.echo(f"Warning: {sample} is not a report's, so it was kept. Move it and run this again.", err=True)
    for name in edited(out):
        click.echo(f"Warning: {out / name} was edited, so it was kept and may be out of date. Move it.", err=True)
    for note in data.notes:
        click.echo(f"Note: {note}", err=True)
    simulated = "simulated " if data.simulated else ""
    click.echo(f"Wrote {path} and {out / 'results.csv'} ({simulated}participants analysed: {len(data.people):,}).")


if __name__ == "__main__":
    # Tables are read as a list for each row. By default the collector would search them all again and again.
    gc.set_threshold(200_000)
    main(prog_name="python -m analysis.report")
