"""Prints how alike sentences are in meaning, by all-MiniLM-L6-v2 on wgk.

./dev exec python examples/similarity.py "A sentence." "Another one." "And so on."
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
COMMIT = "751bff37182d3f1213fa05d7196b954e230abad9"
MAX_TOKENS = 256  # What the model was trained for.
WGK = os.environ.get("WGK_BINARY", str(Path(__file__).resolve().parents[1] / "build/bin/wgk"))


def tokenize(sentences: list[str]) -> dict[str, NDArray[np.int64]]:
    tokenizer = Tokenizer.from_pretrained(REPOSITORY, COMMIT)
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    rows = tokenizer.encode_batch(sentences)
    return {
        "input_ids": np.array([row.ids for row in rows], np.int64),
        "attention_mask": np.array([row.attention_mask for row in rows], np.int64),
        "token_type_ids": np.array([row.type_ids for row in rows], np.int64),
    }


def run_model(model: str, inputs: dict[str, NDArray[np.int64]]) -> NDArray[Any]:
    """A vector for each token."""
    with tempfile.TemporaryDirectory() as folder:
        command = [WGK, "run-model", model, "--output", f"last_hidden_state={folder}/states.npy"]
        for name, array in inputs.items():
            np.save(f"{folder}/{name}.npy", array)
            command += ["--input", f"{name}={folder}/{name}.npy"]
        if status := subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
            sys.exit(status)  # wgk has said why.
        return np.asarray(np.load(f"{folder}/states.npy"))


def embeddings(states: NDArray[Any], mask: NDArray[np.int64]) -> NDArray[Any]:
    """A unit vector for each sentence: the direction of the mean of its tokens."""
    sums = (states * mask[..., None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def main(sentences: list[str]) -> None:
    if len(sentences) < 2:
        sys.exit("usage: similarity.py SENTENCE SENTENCE...")
    inputs = tokenize(sentences)
    vectors = embeddings(run_model(f"{REPOSITORY}@{COMMIT}", inputs), inputs["attention_mask"])
    for a, b in itertools.combinations(range(len(sentences)), 2):
        print(f"{vectors[a] @ vectors[b]:5.2f}  {sentences[a]} | {sentences[b]}")


if __name__ == "__main__":
    main(sys.argv[1:])
