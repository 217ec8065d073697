"""The steps of a run as the user sees them, with their progress and their messages: search, download, cut out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click
import httpx
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from analysis.images import collect
from analysis.images.asking import Asker, Credentials, read_credentials
from analysis.images.contact_sheet import write_contact_sheet
from analysis.images.detectors import Detector, Haar
from analysis.images.download import download
from analysis.images.files import write_csv
from analysis.images.search import Collected, Ranked, Search
from analysis.images.sources import Listed
from analysis.images.web import Manners
from iat.tables import listing

SKIPS_SHOWN = 10
RESUME = "Run the same command again to go on; the replies so far are kept, and cost nothing more."


def run_search(search: Search, categories: Sequence[str], out: Path, manners: Manners, agreed: bool) -> Collected:
    """Say what the search will cost, ask, search, and write search_results.csv."""
    service = search.service
    needed = [count for category in categories if (count := search.requests_needed(category))]
    credentials = read_credentials(service) if needed else Credentials()
    click.echo(
        f"Categories: {len(categories):,}, of which {len(categories) - len(needed):,} are searched already. "
        f"{'Paid' if service.paid else 'Free'} requests to {service.title}: {'at most ' if needed else ''}"
        f"{sum(needed):,}.",
        err=True,
    )
    if needed and service.paid and not agreed:
        click.confirm("Make them?", abort=True, err=True)

    search.replies.mkdir(parents=True, exist_ok=True)  # if it cannot be, that is better known before paying
    with httpx.Client(headers={b"User-Agent": manners.agent}) as client, progress_bar(MofNCompleteColumn()) as progress:
        task = progress.add_task("Searching", total=len(categories))
        collected = search.collect(categories, Asker(service, credentials, client).ask, lambda: progress.advance(task))
    if collected.finished:
        write_csv(out / "search_results.csv", Ranked._fields, collected.results)
        click.echo(f"Results: {len(collected.results):,}, in {out / 'search_results.csv'}", err=True)
    for category, reason in list(collected.failures.items())[:SKIPS_SHOWN]:
        click.echo(f"The search for {category!r} failed: {reason}", err=True)
    if collected.stopped:
        raise click.ClickException(f"{collected.stopped}\n{RESUME}")
    found = {result.category for result in collected.results}
    if without := [category for category in collected.finished if category not in found]:
        click.echo(f"No result for: {listing(without, 10)}.", err=True)
    return collected


def progress_bar(*columns: MofNCompleteColumn) -> Progress:
    return Progress(*Progress.get_default_columns(), *columns, console=Console(stderr=True))


def download_and_cut(
    images: Sequence[Listed], out: Path, detector: Detector, manners: Manners, named_by: str | None = None
) -> None:
    addresses = list(dict.fromkeys(image.source for image in images))
    with progress_bar(MofNCompleteColumn()) as progress:
        task = progress.add_task("Downloading", total=len(addresses))
        files = download(addresses, out / "downloads", manners, lambda: progress.advance(task), named_by)
    cut_faces(images, files, out, detector)


def cut_faces(images: Sequence[Listed], files: Mapping[str, Path | Exception], out: Path, detector: Detector) -> None:
    with progress_bar(MofNCompleteColumn()) as progress:
        searched = collect.search(images, files, out, detector, progress)
    collect.write_log(searched, detector, out / "images.csv")

    skipped = [each for each in searched if each.skipped]
    for each in skipped[:SKIPS_SHOWN]:
        click.echo(f"Skipped {each.listed.source[:120]!r}: {each.skipped}", err=True)
    faces = [face for each in searched for face in each.faces]
    click.echo(
        f"Images: {len(searched):,} listed, {len(skipped):,} skipped, "
        f"{sum(bool(each.faces) for each in searched):,} with a face. Each is logged in {out / 'images.csv'}",
        err=True,
    )
    if not faces:
        raise click.ClickException("No face was found, so no manifest was written.")

    collect.write_manifest(searched, out / "manifest.csv")
    sheet = write_contact_sheet(searched, out)
    with_faces = {face.category for face in faces}
    if without := [name for name in dict.fromkeys(image.category for image in images) if name not in with_faces]:
        click.echo(f"No face for: {listing(without, 10)}.", err=True)
    click.echo(f"Faces: {len(faces):,}. Categories with a face: {len(with_faces):,}.", err=True)
    if kept := sum(face.detector != detector.name for face in faces):
        click.echo(
            f"Of these, {kept:,} were found by another detector in an earlier run, and keep their ids.", err=True
        )
    elif detector.name == Haar.name:
        click.echo("The Haar cascade misses many tilted or dim faces. We recommend --detector yunet.", err=True)
    click.echo(f"Manifest: {out / 'manifest.csv'}\nContact sheet: {sheet}")
