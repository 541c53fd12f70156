import pytest
from huggingface_hub import hf_hub_download

from similarity import COMMIT, REPOSITORY


def download(file):
    """The path of a published file. Skips the test if there is no way to get it."""
    try:
        return hf_hub_download(REPOSITORY, file, revision=COMMIT)
    except OSError as error:
        pytest.skip(f"{REPOSITORY} cannot be downloaded: {type(error).__name__}")
