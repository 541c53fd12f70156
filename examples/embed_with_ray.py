"""Embeds each line of a text file with all-MiniLM-L6-v2, on Ray Data and every GPU here."""

import argparse
import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

import similarity
import wgk

Batch = dict[str, NDArray[Any]]


class Embedder:
    """One worker, on the adapter whose index is the GPU that Ray has given it."""

    def __init__(self, pickled_session: bytes) -> None:
        # The session names no adapter, so it is loaded on the one that this process chooses.
        os.environ["WGK_ADAPTER"] = str(ray.get_gpu_ids()[0])
        self._session = pickle.loads(pickled_session)

    def __call__(self, batch: Batch) -> Batch:
        vectors = similarity.embed(self._session, batch["text"].tolist())
        return batch | {"embedding": vectors, "worker": np.full(len(vectors), os.getpid())}


def count_gpus() -> int:
    """The adapters of the best kind, which come first. Ray alone finds only some vendors'."""
    kinds = [(adapter.type, adapter.backend) for adapter in wgk.adapters()]
    return kinds.count(kinds[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a file with one text on each line")
    parser.add_argument("output", type=Path, help="a folder for Parquet files")
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--workers-per-gpu", type=int, default=1)
    options = parser.parse_args()
    if not options.text.is_file():
        parser.error(f"{options.text} is not a file")
    if min(options.batch_size, options.workers_per_gpu) < 1:
        parser.error("--batch-size and --workers-per-gpu must be at least 1")

    session = wgk.InferenceSession(similarity.MODEL)  # Downloads the model, once for all workers.
    gpus = count_gpus()
    ray.init("local", num_gpus=gpus, include_dashboard=False)
    ray.data.DataContext.get_current().wait_for_min_actors_s = 300  # Start all workers together.
    lines = ray.data.read_text(str(options.text.resolve()))
    embedded = lines.repartition(target_num_rows_per_block=options.batch_size).map_batches(
        Embedder,
        fn_constructor_args=[pickle.dumps(session)],
        batch_size=options.batch_size,
        num_cpus=0,  # Or the workers may take every core, and no task can read the file.
        num_gpus=1 / options.workers_per_gpu,
        compute=ray.data.ActorPoolStrategy(size=gpus * options.workers_per_gpu),
    )
    embedded.write_parquet(str(options.output.resolve()))


if __name__ == "__main__":
    main()
