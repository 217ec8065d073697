"""`biaslab init` and `biaslab check`."""

import os
from pathlib import Path

import click

from experiment.operations.checking import check_study
from experiment.settings import SetupError
from experiment.steps.outline import outlines
from experiment.study.cautions import cautions
from experiment.study.changes import placeholders
from experiment.study.examples import EXAMPLES, STUDY_FILE, files_of
from experiment.study.loading import DEFAULT_STUDY

# The bundled study that each value of --from stands for.
_FROM = {"gender": "gender", "age": "estimates"}


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--example",
    type=click.Choice(sorted(EXAMPLES)),
    help=f"The bundled study to start from. Default: {DEFAULT_STUDY}.",
)
@click.option("--from", "older_name", type=click.Choice(list(_FROM)), help="As --example, but age gives estimates.")
def init(folder: Path, example: str | None, older_name: str | None) -> None:
    """Copy a bundled study into FOLDER, with its tables, its pictures and every text, for you to make your own."""
    if example and older_name:
        raise click.UsageError("Give --example or --from, but not both.")
    files = {folder / name: data for name, data in files_of(example or _FROM[older_name or DEFAULT_STUDY]).items()}
    for path in files:
        in_the_way = (parent for parent in path.parents if os.path.lexists(parent) and not parent.is_dir())
        if taken := path if os.path.lexists(path) else next(in_the_way, None):
            raise SetupError(f"{taken} is already there, and is left as it is. Nothing was written.")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    path = folder / STUDY_FILE
    click.echo(f"Wrote {path}. Edit it, then run: biaslab check {path}")
    click.echo(f"To see its pages as you write, run: biaslab serve --draft {path}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def check(file: Path) -> None:
    """Name each mistake in a study file. Without any, print its timeline, its warnings and what is left to fill in."""
    read = check_study(file)
    study = read.study
    out = click.open_file("-", "w", errors="replace")  # not every terminal has the lines of the tree
    click.echo(f"{file} is valid.", out)
    sections = [*outlines(study), ("Warnings:", cautions(study)), ("Still to fill in:", placeholders(read.resolved))]
    for heading, lines in sections:
        if lines:
            click.echo("\n" + "\n  ".join([heading, *lines]), out)
