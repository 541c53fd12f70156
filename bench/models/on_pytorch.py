"""A model in PyTorch's eager mode on CUDA, in full float32."""

from collections.abc import Iterator
from dataclasses import replace

import torch

from models.networks import Network
from models.workload import Pass, Timing, Workload, time_passes
from peers import Array
from peers.pytorch_cuda import Peer


def describe() -> str:
    return Peer().description


def measure(work: Workload) -> Timing:
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True

    def load() -> Pass:
        network = Network(work.model, pretrained=work.pretrained).cuda()
        return lambda: _run_pass(network, work)

    timing = time_passes(load, work.seconds)
    torch.cuda.empty_cache()
    return replace(timing, outputs=timing.outputs[-1:], load_seconds=None)  # It reads no ONNX file.


def _run_pass(network: Network, work: Workload) -> Iterator[Array]:
    cache: list[torch.Tensor] = []
    for feed in work.feeds:
        with torch.inference_mode():
            output, *cache = network(*(torch.from_numpy(a).cuda() for a in feed.values()), *cache)
        yield output.cpu().numpy()
