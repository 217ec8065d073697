"""`biaslab demo`."""

import subprocess
import sys
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress

from experiment.settings import Settings, SetupError
from experiment.simulation.rehearsal import rehearse
from experiment.web.app import create_app

PARTICIPANTS = 24
_SEED = 1


@click.command()
@click.argument("folder", default="demo", type=click.Path(file_okay=False, path_type=Path))
def demo(folder: Path) -> None:
    """Simulate the bundled study in a new FOLDER (default: demo), and write its report there."""
    if folder.exists() and any(folder.iterdir()):
        raise SetupError(f"{folder} is not empty. Delete it, or name another folder.")
    settings = Settings(data=folder / "data")
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Simulated participants", total=PARTICIPANTS)
        app = create_app(settings, rehearsal=True)
        outcome = rehearse(app, PARTICIPANTS, _SEED, on_progress=lambda: progress.advance(task))
    click.echo(f"Simulated {PARTICIPANTS} participants in {settings.data}: {outcome}")
    report = [sys.executable, "-m", "analysis.report", "--out", str(folder / "report")]
    sys.exit(subprocess.run(report, env=settings.environment(), check=False).returncode)
