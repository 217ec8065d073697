"""`biaslab lab`."""

from pathlib import Path

import click

from experiment.cli.listening import Listening, listening_options
from experiment.lab.accounts import LINK_DAYS, has_administrator, invite_administrator
from experiment.lab.backups import Outcome, restore_lab, write_lab_backup
from experiment.lab.dispatch import LabServer
from experiment.lab.folders import Lab
from experiment.lab.web.access import MAX_REQUEST_BYTES
from experiment.operations.service import unit
from experiment.settings import LAB_FOLDER, Settings, SetupError


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@listening_options
@click.option("--invite", is_flag=True, help="Print a link that makes a new administrator, and start nothing.")
@click.option(
    "--backup",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Copy the accounts, drafts and every study's data to a new zip file, and start nothing.",
)
@click.option(
    "--restore",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Fill an empty DIR from such a file, and start nothing.",
)
@click.option(
    "--withdrawals-from",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="With --restore: the lab's old folder, or a later backup of it. Whoever withdrew there is left out.",
)
def lab(
    folder: Path,
    host: str,
    port: int,
    domain: str | None,
    print_service: bool,
    invite: bool,
    backup: Path | None,
    restore: Path | None,
    withdrawals_from: tuple[Path, ...],
) -> None:
    """Serve every study in DIR, with accounts, and pages to write, rehearse, run and report on a study."""
    if sum(map(bool, (print_service, invite, backup, restore))) > 1:
        raise click.UsageError("Give only one of --print-service, --invite, --backup and --restore.")
    if withdrawals_from and not restore:
        raise click.UsageError("--withdrawals-from needs --restore.")
    if (invite or backup) and not (folder / LAB_FOLDER).is_dir():
        raise SetupError(f"There is no lab in {folder.resolve()}.")
    if backup:
        _tell(write_lab_backup(Lab(folder, Settings.from_environment()), backup), f"Wrote {backup}")
        return
    if restore:
        _tell(
            restore_lab(folder, Settings.from_environment(), restore, withdrawals_from), f"Restored the lab in {folder}"
        )
        return
    listening = Listening.at(host, port, domain)
    if print_service:
        click.echo(unit(["lab", folder.resolve(), *listening.arguments], folder), nl=False)
        return
    if not invite:
        listening.check()
    settings = listening.applied_to(Settings.from_environment())
    served, root = Lab(folder, settings), listening.root(settings)
    if not invite:
        click.echo(f"Serving the lab in {served.path} at {root}/")
    if invite or not has_administrator(served):
        click.echo(f"To make an administrator's account, open this link. It works once, for {LINK_DAYS} days:")
        click.echo(f"  {root}/invitation/{invite_administrator(served)}")
    if not invite:
        listening.serve(LabServer(served), served.own, MAX_REQUEST_BYTES)


def _tell(outcome: Outcome, done: str) -> None:
    for line in outcome.lines:
        click.echo(line)
    click.echo(f"{done}, with the accounts and every draft.")
    if outcome.incomplete:
        raise SetupError(f"Data are missing from: {', '.join(outcome.incomplete)}. See above.")
