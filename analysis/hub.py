"""Published models, fetched once from Hugging Face into its client's own cache."""

from collections.abc import Sequence
from pathlib import Path


class HubError(Exception):
    """A repository could not be fetched; the message says why."""


def fetch(repository: str, files: Sequence[str], revision: str | None = None) -> Path:
    """The folder with those of the repository's files that match these patterns. Its name is the commit's."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(files)))
    except Exception as error:  # the client lets its HTTP library's errors through beside its own
        reason = " ".join(str(error.__cause__ or error).split())
        raise HubError(f"{repository} could not be downloaded from Hugging Face ({reason})") from None
