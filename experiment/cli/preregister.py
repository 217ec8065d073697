"""`biaslab preregister`."""

from pathlib import Path

import click

from experiment.design.preregistered import PLAN_FILE, plan_of
from experiment.design.prose.files import preregistration_files
from experiment.operations.checking import check_study
from experiment.participants.quality import FLAGS
from experiment.settings import SetupError


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
def preregister(file: Path, out: Path) -> None:
    """Draft a preregistration from a study file, as Markdown and for Word, with the plan and its hash."""
    study = check_study(file).study
    files, plan = preregistration_files(study, FLAGS), plan_of(study)
    if taken := [name for name in files if (out / name).exists()]:
        raise SetupError(f"{out / taken[0]} is already there, and may be your own work. Name another folder.")
    out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (out / name).write_bytes(content)
    click.echo(f"Wrote {', '.join(files)} to {out}. Complete each place marked TO FILL IN.")
    click.echo(f"Register {PLAN_FILE} with it. Its hash is {plan.hash}")
