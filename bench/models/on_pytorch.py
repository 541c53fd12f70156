"""A model in PyTorch's eager mode on CUDA, in full float32."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import torch

from models.networks import Network
from models.workload import Timing, Workload, time_passes
from peers import Array
from peers.pytorch_cuda import Peer


def describe() -> str:
    return Peer().description


def measure(work: Workload) -> Timing:
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    network = Network(work.model, pretrained=work.pretrained).cuda()
    timing = time_passes(lambda: functools.partial(_run_pass, network, work), work.seconds)
    del network
    torch.cuda.empty_cache()
    return replace(timing, outputs=timing.outputs[-1:], load_seconds=None)  # It reads no ONNX file.


def _run_pass(network: Network, work: Workload) -> Iterator[Array]:
    cache: list[torch.Tensor] = []
    for feed in work.feeds:
        with torch.inference_mode():
            output, *cache = network(*(torch.from_numpy(a).cuda() for a in feed.values()), *cache)
        yield output.cpu().numpy()
