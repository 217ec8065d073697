"""The commands of python -m analysis.images, which differ only in where the images come from."""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from analysis.images import sources
from analysis.images.asking import Stop
from analysis.images.detectors import Detector, DetectorError, Haar, YuNet
from analysis.images.files import write_csv
from analysis.images.search import PLACEHOLDER, Search
from analysis.images.services import SERVICES
from analysis.images.sources import Listed, SourceError
from analysis.images.steps import RESUME, cut_faces, download_and_cut, progress_bar, run_search
from analysis.images.web import Manners
from analysis.images.wit import from_wit
from analysis.text.categories import SLURS, read_categories
from iat.tables import TableError, listing, name_key

SEARCH_LIMIT = 100
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
Command = Callable[..., None]


@click.group(context_settings={"show_default": True})
def main() -> None:
    """Cut the faces out of images, and write the manifest from which coders label them."""


def _command(function: Command) -> click.Command:
    @main.command()
    @click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="faces", help="Output folder.")
    @click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Take only each category's first N images.")
    @click.option("--detector", type=click.Choice(["haar", "yunet"]), help="We recommend yunet.  [default: haar]")
    @click.option("--model", type=FILE, help="YuNet's .onnx file, in place of a download. Implies --detector yunet.")
    @functools.wraps(function)
    def command(detector: str | None, model: Path | None, **options: Any) -> None:
        if model and detector == "haar":
            raise click.UsageError("--model is for --detector yunet.")
        try:
            function(detector=YuNet(model) if model or detector == "yunet" else Haar(), **options)
        except (DetectorError, Stop, SourceError, TableError, OSError) as error:
            raise click.ClickException(str(error)) from None

    return command


def _one_line(_context: click.Context, _option: click.Parameter, text: str) -> str:
    return " ".join(text.split())


def _downloading(function: Command) -> Command:
    positive = click.FloatRange(min=0, min_open=True)
    for option in (
        click.option("--max-megabytes", type=positive, default=Manners.max_megabytes, help="Largest download."),
        click.option("--timeout", type=positive, default=Manners.timeout, help="Seconds for one request in all."),
        click.option(
            "--delay", type=click.FloatRange(min=0), default=Manners.delay, help="Seconds between requests to a host."
        ),
        click.option(
            "--contact", default="", callback=_one_line, help="Your email or web address, sent with each request."
        ),
    ):
        function = option(function)
    return function


def _categories(function: Command) -> Command:
    lists = "A category a line, a table or a study file; or 'wordnet' or 'occupations'."
    column = click.option("--column", metavar="NAME", help="The table's column of categories.  [default: category]")
    return click.option("--categories", required=True, metavar="FILE", help=lists)(column(function))


def _template(context: click.Context, option: click.Parameter, text: str) -> str:
    if PLACEHOLDER not in text or re.search("[{}]", text.replace(PLACEHOLDER, "")):
        raise click.BadParameter(f'It must hold {PLACEHOLDER} and no other braces, as in "female {PLACEHOLDER}".')
    return _one_line(context, option, text)


def _country(_context: click.Context, _option: click.Parameter, code: str | None) -> str | None:
    if code is not None and not re.fullmatch("[A-Za-z]{2}", code):
        raise click.BadParameter("Give a code of two letters, such as us or de.")
    return code and code.lower()


@_command
@_categories
@click.option("--service", required=True, type=click.Choice(list(SERVICES)), help="The first two are paid.")
@click.option("--query", default=PLACEHOLDER, callback=_template, help="What to search for.")
@click.option("--country", metavar="CODE", callback=_country, help="Search as from there.  [default: us]")
@click.option("--yes", is_flag=True, help="Make the paid requests without asking.")
@_downloading
def search(
    categories: str,
    column: str | None,
    service: str,
    query: str,
    country: str | None,
    yes: bool,
    out: Path,
    limit: int | None,
    detector: Detector,
    **manners: Any,
) -> None:
    """Download a search service's top results for each category: 100, or --limit.

    The key is read from SERPAPI_API_KEY or BRAVE_API_KEY. Openverse needs none, but allows more requests with
    OPENVERSE_CLIENT_ID and OPENVERSE_CLIENT_SECRET.
    """
    chosen = SERVICES[service]
    if country and not chosen.has_countries:
        raise click.UsageError(f"{chosen.title} gives every country the same results, so it takes no --country.")
    if limit and limit > chosen.most_results:
        raise click.UsageError(f"--limit can be at most {chosen.most_results:,} with {chosen.title}.")
    country = (country or "us") if chosen.has_countries else ""
    plan = Search(service, query, country, limit or SEARCH_LIMIT, out / "replies")
    if plan.shares_its_folder():
        raise click.UsageError(f"{out} holds a search with another service, query or country. Give another --out.")
    listed = _distinct([Listed(category, "") for category in read_categories(categories, column)], None)
    if categories == "wordnet":
        click.echo(SLURS, err=True)

    collected = run_search(plan, [each.category for each in listed], out, Manners(**manners), yes)
    if images := _distinct([Listed(each.category, each.url, each.rank) for each in collected.results], None):
        download_and_cut(images, out, detector, Manners(**manners), chosen.url)
    if collected.failures:
        raise click.ClickException(f"The search failed for: {listing(collected.failures, 10)}.\n{RESUME}")
    if not images:
        raise click.ClickException("The search found nothing, so no manifest was written.")


@_command
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def folders(folder: Path, out: Path, limit: int | None, detector: Detector) -> None:
    """Read FOLDER, which has a folder of images for each category."""
    if out.resolve().is_relative_to(folder.resolve()):
        raise click.UsageError(f"{out} is inside {folder}, where crops would be taken for images. Give another --out.")
    listed, unused = sources.from_folders(folder)
    if unused:
        click.echo(
            f"Left out, as not a folder with files in it: {listing((path.name for path in unused), 10)}.", err=True
        )
    images = _distinct(listed, limit)
    cut_faces(images, {image.source: Path(image.source) for image in images}, out, detector)


@_command
@click.argument("table", type=FILE)
@_downloading
def urls(table: Path, out: Path, limit: int | None, detector: Detector, **manners: Any) -> None:
    """Download from TABLE, which has the columns category and url."""
    listed, odd_ranks = sources.from_urls(table)
    if odd_ranks:
        click.echo("The column 'rank' is not whole numbers from 1 throughout, so the rows' order is used.", err=True)
    download_and_cut(_distinct(listed, limit), out, detector, Manners(**manners))


@_command
@click.argument("files", nargs=-1, required=True, type=FILE)
@_categories
@click.option("--language", default="en", help="The Wikipedia whose pages count.")
@_downloading
def wit(
    files: Sequence[Path],
    categories: str,
    column: str | None,
    language: str,
    out: Path,
    limit: int | None,
    detector: Detector,
    **manners: Any,
) -> None:
    """Download the images of Wikipedia pages named in WIT's FILES."""
    if not manners["contact"]:
        click.echo(
            "Wikimedia slows or blocks robots that give no contact address; give yours with --contact.", err=True
        )
    wanted = read_categories(categories, column)
    with progress_bar() as progress:
        images = sources.distinct(from_wit(files, wanted, language, progress), limit)
    write_csv(out / "wit_urls.csv", ("category", "url"), (image[:2] for image in images))
    found = {name_key(image.category) for image in images}
    if missing := [category for category in wanted if name_key(category) not in found]:
        click.echo(f"No page for {len(missing):,} of {len(wanted):,} categories: {listing(missing, 10)}.", err=True)
    download_and_cut(images, out, detector, Manners(**manners))


def _distinct(listed: Sequence[Listed], limit: int | None) -> list[Listed]:
    images = sources.distinct(listed, limit)
    kept = {image.category for image in images}
    if merged := [name for name in dict.fromkeys(image.category for image in listed) if name not in kept]:
        click.echo(f"Pooled with another spelling of the same category: {listing(merged, 10)}.", err=True)
    return images
