"""Published vectors and corpora, fetched once through gensim's and NLTK's own downloaders."""

import re
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from analysis.text.formats import VectorError
from iat.tables import TableError


def locate_vectors(source: str) -> Path:
    """The file that `source` names, or else the download that gensim knows by that name."""
    path = Path(source)
    if path.is_file():
        return path
    if path.exists():
        raise VectorError(f"{source} is not a regular file. Give the file of vectors itself.")
    if not re.fullmatch(r"[\w-]+", source):
        raise VectorError(f"There is no file {source}.")
    return _download_vectors(source)


def _download_vectors(name: str) -> Path:
    if find_spec("gensim") is None:
        raise VectorError(
            f"There is no file {name}. Vectors are fetched by name through gensim, which is not installed: "
            'pip install ".[observational]" brings it on Python 3.13 and earlier. Or download them, and give the file.'
        )
    from gensim import downloader

    # gensim would ask the network even about a file that it already has.
    earlier = Path(downloader.BASE_DIR, name, f"{name}.gz")
    if earlier.is_file():
        return earlier
    try:
        # Names that begin with underscores are gensim's own test models, which are pickles.
        known = sorted(model for model in downloader.info()["models"] if not model.startswith("_"))
        if name in known:
            print(f"Downloading {name} into {downloader.BASE_DIR}", file=sys.stderr)
            # Without return_path, gensim would run a loader script that it downloads beside the vectors.
            with redirect_stdout(sys.stderr):
                return Path(downloader.load(name, return_path=True))
    except Exception as error:  # gensim raises a bare Exception for a wrong checksum
        raise VectorError(f"There is no file {name}, and gensim could not download that name: {error}") from None
    raise VectorError(f"There is no file {name}, and gensim has no vectors by that name. It has: {', '.join(known)}.")


def find_corpus(name: str) -> Any | None:
    """NLTK's pointer to an installed corpus, unpacked or not."""
    import nltk

    for resource in (f"corpora/{name}/", f"corpora/{name}.zip/{name}/"):
        try:
            return nltk.data.find(resource)
        except LookupError:
            continue
    return None


def download_corpus(name: str, otherwise: str) -> Any:
    """Install a corpus and point to it. `otherwise` tells the user what to do if that fails."""
    import nltk

    print(f"Downloading NLTK's {name}", file=sys.stderr)
    with redirect_stdout(sys.stderr):
        nltk.download(name, quiet=True)
    corpus = find_corpus(name)
    if corpus is None:
        raise TableError(f"NLTK's {name} is not installed and could not be downloaded. {otherwise}")
    return corpus
