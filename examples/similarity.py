"""Prints how alike sentences are in meaning, by all-MiniLM-L6-v2 on wgk.

python examples/similarity.py "A sentence." "Another one." "And so on."
"""

import functools
import itertools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

import wgk

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
COMMIT = "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL = f"{REPOSITORY}@{COMMIT}"
MAX_TOKENS = 256  # What the model was trained for.


@functools.cache
def load_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_pretrained(REPOSITORY, COMMIT)
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    return tokenizer


def tokenize(sentences: list[str]) -> dict[str, NDArray[np.int64]]:
    rows = load_tokenizer().encode_batch(sentences)
    return {
        "input_ids": np.array([row.ids for row in rows], np.int64),
        "attention_mask": np.array([row.attention_mask for row in rows], np.int64),
        "token_type_ids": np.array([row.type_ids for row in rows], np.int64),
    }


def run_model(session: wgk.InferenceSession, inputs: dict[str, NDArray[np.int64]]) -> NDArray[Any]:
    """A vector for each token."""
    return session.run(["last_hidden_state"], inputs)[0]


def embeddings(states: NDArray[Any], mask: NDArray[np.int64]) -> NDArray[Any]:
    """A unit vector for each sentence: the direction of the mean of its tokens."""
    sums = (states * mask[..., None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def embed(session: wgk.InferenceSession, sentences: list[str]) -> NDArray[Any]:
    inputs = tokenize(sentences)
    return embeddings(run_model(session, inputs), inputs["attention_mask"])


def main(sentences: list[str]) -> None:
    if len(sentences) < 2:
        sys.exit("usage: similarity.py SENTENCE SENTENCE...")
    vectors = embed(wgk.InferenceSession(MODEL), sentences)
    for a, b in itertools.combinations(range(len(sentences)), 2):
        print(f"{vectors[a] @ vectors[b]:5.2f}  {sentences[a]} | {sentences[b]}")


if __name__ == "__main__":
    main(sys.argv[1:])
