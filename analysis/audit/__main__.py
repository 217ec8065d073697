"""python -m analysis.audit"""

from pathlib import Path

import click

from analysis.audit.inputs import Inputs, opinion_lexicon, read_exceptions, read_names, read_words
from analysis.extra import require
from analysis.text.formats import VectorError
from analysis.text.sources import POOLING, is_model, open_sources
from iat.tables import TableError

# Named here as well as beside their code, which cannot be imported without the extra.
REMEDIES = ("projection", "mask", "lexicon", "exceptions")
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("vectors", nargs=-1, required=True)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The report's folder.")
@click.option("--positive", type=FILE, help="Positive words, one a line.  [default: NLTK's opinion_lexicon]")
@click.option("--negative", type=FILE, help="Negative words, one a line.  [default: NLTK's opinion_lexicon]")
@click.option("--names", type=FILE, help="A table with the columns group and name. Bias is measured on these.")
@click.option("--seeds", type=click.IntRange(1, 1000), default=10, show_default=True, help="How many models to train.")
@click.option("--text", multiple=True, help="A sentence to score. Repeatable.")
@click.option(
    "--remedy",
    multiple=True,
    is_flag=False,
    flag_value="all",
    type=click.Choice([*REMEDIES, "all"]),
    help="A remedy to try. Repeatable; without a name, all four.",
)
@click.option("--group-words", type=FILE, help="More words to mask, one a line. Implies --remedy mask.")
@click.option("--exceptions", type=FILE, help="A reviewed table of word and sentiment. Implies --remedy exceptions.")
@click.option("--save-vectors", is_flag=True, help="Write the corrected vectors. Implies --remedy projection.")
@POOLING
def main(
    vectors: tuple[str, ...],
    out: Path,
    positive: Path | None,
    negative: Path | None,
    names: Path | None,
    seeds: int,
    text: tuple[str, ...],
    remedy: tuple[str, ...],
    group_words: Path | None,
    exceptions: Path | None,
    save_vectors: bool,
    pooling: str | None,
) -> None:
    """Train a sentiment model on each of VECTORS, and report how differently it scores groups of names.

    VECTORS are word2vec, GloVe or fastText .vec files, gzipped or not; names that gensim's downloader knows; or
    embedding models in ONNX form, as hf:Xenova/all-MiniLM-L6-v2 or as a folder.
    """
    require("nltk", "sklearn")
    implied = {"projection": save_vectors, "mask": group_words, "exceptions": exceptions}
    remedies = [name for name in REMEDIES if name in remedy or "all" in remedy or implied.get(name)]
    if (positive is None) != (negative is None):
        raise click.UsageError("Give both --positive and --negative, or neither.")
    if remedies and names is None:
        raise click.UsageError("A remedy is fitted and judged on names. Give them with --names.")
    if save_vectors and any(map(is_model, vectors)):
        raise click.UsageError("--save-vectors needs a file of word vectors. A model has no list of words to write.")

    from analysis.audit import job

    try:
        groups = read_names(names) if names else {}
        masked = read_words(group_words, "group") if group_words else []
        reviewed = read_exceptions(exceptions) if exceptions else None
        inputs = Inputs(*_lexicon(positive, negative), groups, text, masked, reviewed)
        sources = open_sources(vectors, pooling)
        out.mkdir(parents=True, exist_ok=True)
        if save_vectors:
            job.check_room_for_vectors(sources, out)

        audits = job.audit_all(sources, inputs, seeds, remedies)
        files = [path for source in sources for path in source.files]
        files += [path for path in (positive, negative, names, group_words, exceptions) if path]
        job.write_report(audits, inputs, remedies, files, out)
        if "exceptions" in remedies and reviewed is None:
            job.write_proposals(audits, out)
        if save_vectors:
            job.write_vectors(audits, out)
    except (TableError, VectorError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _lexicon(positive: Path | None, negative: Path | None) -> tuple[list[str], list[str]]:
    if positive is None or negative is None:
        return opinion_lexicon()
    good, bad = read_words(positive, "positive"), read_words(negative, "negative")
    if set(good) == set(bad):
        raise TableError(f"{positive} and {negative} hold the same words, so there is nothing to tell apart")
    return good, bad


if __name__ == "__main__":
    main()
