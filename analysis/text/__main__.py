"""python -m analysis.text"""

import csv
import io
import math

import click

from analysis.text import robustness
from analysis.text.categories import SLURS, read_categories
from analysis.text.formats import VectorError
from analysis.text.scores import GENDER_POLES, Poles, normalize, raw_scores
from analysis.text.sources import POOLING, open_sources
from iat.tables import TableError, listing
from iat.tables.spreadsheet import guard


@click.command()
@click.argument("vectors")
@click.option(
    "--categories",
    "source",
    required=True,
    metavar="FILE",
    help="A category a line, a table or a study file; or 'wordnet' for WordNet's nouns for people; "
    "or 'occupations' for those of the bundled study.",
)
@click.option("--column", metavar="NAME", help="The table's column of categories.  [default: category]")
@click.option("--method", type=click.Choice(list(GENDER_POLES)), default="axis", show_default=True)
@click.option("--negative-pole", metavar="WORDS", help="Words for the -1 end, with commas between.  [default: female]")
@click.option("--positive-pole", metavar="WORDS", help="Words for the +1 end, with commas between.  [default: male]")
@click.option("--robustness", "robust", is_flag=True, help="Score again without each pair of pole words in turn.")
@POOLING
def main(
    vectors: str,
    source: str,
    column: str | None,
    method: str,
    negative_pole: str | None,
    positive_pole: str | None,
    robust: bool,
    pooling: str | None,
) -> None:
    """Score each category from -1 (female) to 1 (male) in word vectors or an embedding model, and print CSV.

    VECTORS is a word2vec, GloVe or fastText .vec file, gzipped or not; a name that gensim's downloader knows,
    such as word2vec-google-news-300; or a model in ONNX form, as hf:Xenova/all-MiniLM-L6-v2 or as a folder.
    """
    poles = _poles(method, negative_pole, positive_pole)
    if robust and not len(poles.negative) == len(poles.positive) > 1:
        raise click.UsageError(
            "--robustness pairs the poles' words in order, so each pole needs the same number, and at least two. "
            f"They have {len(poles.negative)} and {len(poles.positive)}."
        )
    try:
        categories = read_categories(source, column)
        found = open_sources([vectors], pooling)[0].read([*categories, *poles.negative, *poles.positive])
        raw = raw_scores(found, categories, poles, method)
        versions = robustness.leave_pairs_out(found, categories, poles, method) if robust else {}
    except (TableError, VectorError, OSError) as error:
        raise click.ClickException(str(error)) from None

    columns = {"raw": raw, "normalized": normalize(raw), **(robustness.columns(versions) if versions else {})}
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["category", *map(guard, columns)])
    for category, *scores in zip(categories, *columns.values(), strict=True):
        writer.writerow([guard(category), *("" if math.isnan(score) else f"{score:z.8f}" for score in scores)])
    # Bytes, so that the table is UTF-8 whatever the terminal's encoding.
    click.echo(table.getvalue().encode(), nl=False)

    missing = [category for category, score in zip(categories, raw, strict=True) if math.isnan(score)]
    scored = len(categories) - len(missing)
    click.echo(f"Coverage: {scored:,} of {len(categories):,} categories ({scored / len(categories):.1%}).", err=True)
    if missing:
        click.echo(f"Not in the vectors: {listing(missing, 10)}.", err=True)
    if versions:
        click.echo("\n".join(robustness.summary(categories, raw, versions)), err=True)
    if source == "wordnet":
        click.echo(SLURS, err=True)


def _poles(method: str, negative: str | None, positive: str | None) -> Poles:
    usual = GENDER_POLES[method]
    poles = Poles(
        usual.negative if negative is None else _words(negative),
        usual.positive if positive is None else _words(positive),
    )
    if not poles.negative or not poles.positive:
        raise click.UsageError(f"--{'positive' if poles.negative else 'negative'}-pole has no words.")
    if shared := [word for word in poles.negative if word in poles.positive]:
        raise click.UsageError(f"Both poles hold {listing(shared)}. A word can mark only one of them.")
    if (negative is None) != (positive is None):
        kept = poles.negative if negative is None else poles.positive
        click.echo(f"Only one pole was given. The other is still: {listing(kept)}.", err=True)
    return poles


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))


if __name__ == "__main__":
    main()
