"""`biaslab lab`."""

from pathlib import Path

import click

from experiment.cli.listening import Listening, listening_options
from experiment.lab.accounts import LINK_DAYS, has_administrator, invite_administrator
from experiment.lab.dispatch import LabServer
from experiment.lab.folders import Lab
from experiment.lab.web.access import MAX_REQUEST_BYTES
from experiment.operations.service import unit
from experiment.settings import LAB_FOLDER, Settings, SetupError


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@listening_options
@click.option("--invite", is_flag=True, help="Print a link that makes a new administrator, and start nothing.")
def lab(folder: Path, host: str, port: int, domain: str | None, print_service: bool, invite: bool) -> None:
    """Serve every study in DIR, with accounts, and pages to write, rehearse, run and report on a study."""
    listening = Listening.at(host, port, domain)
    if print_service:
        click.echo(unit(["lab", folder.resolve(), *listening.arguments], folder), nl=False)
        return
    if not invite:
        listening.check()
    elif not (folder / LAB_FOLDER).is_dir():
        raise SetupError(f"There is no lab in {folder.resolve()}.")
    settings = listening.applied_to(Settings.from_environment())
    served, root = Lab(folder, settings), listening.root(settings)
    if not invite:
        click.echo(f"Serving the lab in {served.path} at {root}/")
    if invite or not has_administrator(served):
        click.echo(f"To make an administrator's account, open this link. It works once, for {LINK_DAYS} days:")
        click.echo(f"  {root}/invitation/{invite_administrator(served)}")
    if not invite:
        listening.serve(LabServer(served), served.own, MAX_REQUEST_BYTES)
