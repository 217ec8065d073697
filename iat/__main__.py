"""python -m iat score FILE"""

import io
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from iat import output, scoring
from iat.design import TASKS
from iat.formats import corrections
from iat.formats.files import read_samples
from iat.formats.options import Match, Options
from iat.results import Results, score_sample
from iat.tables import TableError, listing


def _split_matches(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[Match]:
    parts = [text.partition("=") for text in texts]
    for column, equals, value in parts:
        if not (column.strip() and equals):
            raise click.BadParameter(f"{column + equals + value!r} is not of the form COL=VALUE")
    return [(column, value) for column, _, value in parts]


_matches = partial(click.option, metavar="COL=VALUE", multiple=True, callback=_split_matches)


@click.group()
def main() -> None:
    """The Implicit Association Test."""


@main.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--task", type=click.Choice(list(TASKS)), help="The task.  [default: iat; in biaslab's file, all]")
@click.option(
    "--algorithm",
    type=click.Choice(list(scoring.ALGORITHMS), case_sensitive=False),
    help="d1 and d2 are for IATs that make people correct their errors; d3 to d6 add an error penalty.  "
    "[default: d1, unless the file shows that corrections were not timed]",
)
@click.option("--sd-before-penalty", is_flag=True, help="With d3 to d6, take the SD before errors are replaced.")
@click.option(
    "--report",
    metavar="FILE.html",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Also write a page with the distribution of D, reliability, exclusions, the order effect and Methods.",
)
@click.option("--iat", metavar="N", help="Which IAT to score, if the file holds several.")
@click.option("--participant", metavar="COL", help="The column that identifies a person.  [default: the file's name]")
@click.option("--block", metavar="COL", help="The column that names a trial's block.")
@click.option("--latency", metavar="COL", help="The column of response times.")
@click.option("--latency-unit", type=click.Choice(["ms", "s"]), help="The unit of the latencies.  [default: ms]")
@click.option("--correct", metavar="COL[=VALUE]", help="The column that is 1, true or VALUE for a correct answer.")
@click.option("--error", metavar="COL[=VALUE]", help="The column that is 1, true or VALUE for an error.")
@click.option("--error-if-filled", metavar="COL", help="The column that is filled only on an error.")
@click.option("--trial", metavar="COL", help="The column of trial numbers, if each attempt at a trial has a row.")
@click.option(
    "--compatible",
    metavar="BLOCKS",
    help="The compatible blocks: PRACTICE,CRITICAL or a single one; in a Brief IAT, that of each pair. "
    "For Project Implicit and Minno.js: two categories that share a key in them, as Math/Male.",
)
@click.option("--incompatible", metavar="BLOCKS", help="The incompatible blocks, in the same order.")
@_matches("--reverse", help="People with this value in any row had the two pairings the other way round. Repeatable.")
@click.option("--same-order", is_flag=True, help="Nobody was counterbalanced: each block had one pairing for everyone.")
@_matches("--pairing", help="In place of --compatible and --incompatible: the value of compatible rows. Repeatable.")
@click.option("--practice", metavar="BLOCKS", help="With --pairing, the practice blocks, as 3,6.")
@click.option("--critical", metavar="BLOCKS", help="With --pairing, the critical blocks, as 4,7.")
@click.option("--stimulus", metavar="COL", help="The column that orders the split halves.  [default: row order]")
@_matches("--skip", help="Leave out these rows. Repeatable.")
@click.option("--join-sittings", is_flag=True, help="Give one D to an id whose rows seem to be of several sittings.")
def score(
    files: tuple[Path, ...],
    algorithm: str | None,
    sd_before_penalty: bool,
    join_sittings: bool,
    report: Path | None,
    **options: Any,
) -> None:
    """Print each person's D score as CSV, and a summary on standard error.

    FILES are CSV, TSV, xlsx or JSON files, or folders of them. Qualtrics exports of iatgen, Minno.js and
    qualtrics_iat, Project Implicit's trial files and biaslab's iat_trials.csv are recognised. For any other table
    with a row for each trial, name its columns and blocks; without options, the command suggests them.
    A positive D means faster answers in the compatible blocks.
    """
    rule = scoring.ALGORITHMS[algorithm or "d1"]
    if sd_before_penalty and not (rule.penalty_ms or rule.penalty_sds):
        raise click.UsageError("--sd-before-penalty needs an --algorithm with a penalty, from d3 to d6")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("the file of --report must end in .html")
    try:
        samples = read_samples(files, Options(**options))
    except TableError as error:
        raise click.ClickException(str(error)) from error
    if algorithm and all(sample.task != "iat" for sample in samples):
        raise click.UsageError(f"--algorithm does not apply to the {TASKS[samples[0].task].title}, which has its own")
    if not algorithm and (doubt := next(filter(None, map(corrections.doubt, samples)), "")):
        raise click.ClickException(
            f"{files[0]}: {doubt}, so D1 would let errors go unpenalised. Add --algorithm d4, which gives an error "
            "its block's mean plus 600 ms, or d3, d5 or d6. If corrections were timed after all, add --algorithm d1."
        )
    tasks = [score_sample(sample, algorithm or "d1", sd_before_penalty=sd_before_penalty) for sample in samples]
    if not join_sittings and (ids := [each for task in tasks for each in task.with_several_sittings()]):
        raise click.ClickException(
            f"{files[0]}: these ids seem to cover more than one sitting: {listing(ids, 10)}. Leave out the later "
            "sitting, or the id, with --skip COL=VALUE. To make one D of all of an id's rows, add --join-sittings."
            + "".join(f"\nWarning: {warning}" for sample in samples for warning in sample.warnings)
        )
    if report:
        _write_report(tasks, files, report)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a redirected file in a code page that lacks most letters.
        sys.stdout.reconfigure(encoding="utf-8")
    output.write_scores(tasks, sys.stdout)
    sys.stdout.flush()
    click.echo("\n\n".join(map(output.describe, tasks)), err=True)
    if report:
        click.echo(f"The report is in {report}", err=True)


def _write_report(tasks: list[Results], files: tuple[Path, ...], path: Path) -> None:
    from iat.report import page, saving  # its libraries are slow to load

    try:
        saving.save(path, page.render(tasks, [file.resolve().name for file in files]))
    except FileExistsError:
        raise click.ClickException(
            f"{path} was edited, or is not this command's report, and would be lost. "
            "Nothing was written. Move or delete it, or name another file."
        ) from None
    except OSError as error:
        raise click.ClickException(f"{path}: cannot be written: {error.strerror}") from error


if __name__ == "__main__":
    main(prog_name="python -m iat")
