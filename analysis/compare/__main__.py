"""python -m analysis.compare"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from analysis.compare.census import SHARES, read_census
from analysis.compare.faces import read_labelled_faces
from analysis.compare.join import Joined, join
from analysis.compare.scores import Source, read_image_scores, read_judgements, read_text_scores
from analysis.compare.searches import from_experiment
from analysis.compare.sections import mismatches, sections
from analysis.compare.statistics import compute
from analysis.compare.suggestions import suggest
from analysis.data.sources import load
from analysis.page import Page, provenance, results_frame, write_csv, write_page
from iat.tables import TableError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--text", type=FILE, help="What analysis.text printed, or a table of category and score.")
@click.option("--images", type=FILE, help="face_categories.csv, or a table of category and score.")
@click.option(
    "--manifest",
    "manifests",
    type=FILE,
    multiple=True,
    help="A run's manifest.csv, for the scores of its top results; --images is then faces.csv. Repeatable.",
)
@click.option("--judgements", type=FILE, help="judged_categories.csv, or a table of category and score.")
@click.option("--census", type=FILE, help="A table of occupations with the share of women or of men.")
@click.option("--census-column", metavar="NAME", help="The column of that share, if the header leaves it unclear.")
@click.option("--census-share", type=click.Choice(SHARES), help="What it holds, if its name leaves that unclear.")
@click.option("--crosswalk", type=FILE, help="A table of category and census, which gives a category's census titles.")
@click.option(
    "--suggest-crosswalk",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a crosswalk from close titles to this new file, for you to review, and stop.",
)
@click.option(
    "--experiment", type=click.Path(exists=True, path_type=Path), help="An export (folder or zip), or a ratings table."
)
@click.option(
    "--min-faces",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Leave out image scores from fewer female or male faces.",
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="comparison", show_default=True)
def main(
    text: Path | None,
    images: Path | None,
    manifests: Sequence[Path],
    judgements: Path | None,
    census: Path | None,
    census_column: str | None,
    census_share: str | None,
    crosswalk: Path | None,
    suggest_crosswalk: Path | None,
    experiment: Path | None,
    min_faces: int,
    out: Path,
) -> None:
    """Compare the gender of categories across whichever sources are given, and write report.html and results.csv."""
    if not (text or images or judgements or (census and experiment)):
        raise click.UsageError("Give at least one of --text, --images and --judgements, or --census with --experiment.")
    if not census and (crosswalk or suggest_crosswalk or census_column or census_share):
        raise click.UsageError("--crosswalk, --suggest-crosswalk, --census-column and --census-share need --census.")
    if crosswalk and suggest_crosswalk:
        raise click.UsageError("Give --suggest-crosswalk first, and --crosswalk once you have reviewed its file.")
    if manifests and not images:
        raise click.UsageError("--manifest needs --images, with the export's faces.csv.")
    try:
        data = load(experiment) if experiment else None
        sources = [
            read_text_scores(text) if text else None,
            _read_images(images, manifests, min_faces) if images else None,
            read_judgements(judgements) if judgements else None,
            read_census(census, census_column, census_share, crosswalk) if census else None,
            from_experiment(data) if data else None,
        ]
        if suggest_crosswalk:
            _suggest([source for source in sources if source], suggest_crosswalk)
            return
        joined = join([source for source in sources if source])
        _describe(joined)
        files = [path for path in (text, images, *manifests, judgements, census, crosswalk) if path]
        hashes = {f"SHA-256 of {name}": digest for name, digest in (data.hashes.items() if data else ())}
        click.echo(_write(joined, hashes | provenance(files), files, out))
    except (TableError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _read_images(path: Path, manifests: Sequence[Path], min_faces: int) -> Source:
    return read_labelled_faces(path, manifests, min_faces) if manifests else read_image_scores(path, min_faces)


def _suggest(sources: Sequence[Source], target: Path) -> None:
    if target.exists():
        raise click.UsageError(f"{target} is there already, and may hold your edits. Give it with --crosswalk.")
    (census,) = (source for source in sources if source.name == "census")
    categories = join([source for source in sources if source is not census]).scores.index
    crosswalk = suggest(categories, census.scores.dropna().index)
    write_csv(crosswalk, target)
    matched = crosswalk["category"][crosswalk["census"] != ""].nunique()
    click.echo(
        f"Wrote {target}, with titles for {matched:,} of {len(categories):,} categories. They go by words alone: "
        f"delete the wrong rows, fill in the empty ones, and give it with --crosswalk."
    )


def _describe(joined: Joined) -> None:
    for source in joined.sources:
        click.echo(f"Read {source.name} from {source.origin}.", err=True)
    for line in (*(note for source in joined.sources for note in source.notes), *mismatches(joined, 10)):
        click.echo(line, err=True)
    if len(joined.sources) > 1 and (joined.status == "scored").sum(axis=1).max() < 2:
        raise click.ClickException(
            "No category has a score in two sources. Names must agree but for case, hyphens and spaces; "
            "for census titles, give a --crosswalk, which --suggest-crosswalk FILE drafts."
        )


def _write(joined: Joined, facts: Mapping[str, str], inputs: list[Path], out: Path) -> Path:
    for name in ("results.csv", "categories.csv", "unmatched.csv"):
        if (out / name).exists() and any(map((out / name).samefile, inputs)):
            raise click.UsageError(f"{out / name} is an input, and would be overwritten. Give another --out.")
    results = compute(joined.compared())
    simulated = [source.name for source in joined.sources if source.simulated]
    page = Page(
        "Gender associations compared",
        sections(joined, results),
        subtitle="Sources: " + ", ".join(f"{s.name} (simulated)" if s.simulated else s.name for s in joined.sources),
        simulated=bool(simulated),
        provenance=facts,
    )
    tables = {
        "results.csv": results_frame(results.values()),
        "categories.csv": joined.scores.assign(simulated=int(bool(simulated))).reset_index(),
        "unmatched.csv": joined.status[(joined.status != "scored").any(axis=1)].reset_index(),
    }
    return write_page(page, out, tables)


if __name__ == "__main__":
    main()
