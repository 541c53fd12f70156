"""A model of the catalogue as a PyTorch module that takes and returns plain tensors."""

from typing import Any

import torch
import transformers
from transformers.initialization import no_init_weights

from models.catalogue import Model, seeded_weight

# For exports. SDPA's has an IsNaN in each layer, which ONNX Runtime would run on the CPU.
EAGER = "eager"


class Network(torch.nn.Module):  # type: ignore[misc]
    """Its arguments are the model's inputs in order, and its results the outputs."""

    def __init__(self, model: Model, *, pretrained: bool, attention: str = "sdpa") -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        architecture = getattr(transformers, model.architecture)
        options = {"attn_implementation": attention if architecture._supports_sdpa else EAGER}
        if pretrained:
            inner = architecture.from_pretrained(model.repository, dtype=torch.float32, **options)
        else:
            with no_init_weights():
                inner = architecture(architecture.config_class(**model.config, **options))
            inner.tie_weights()
        self.inner = inner.encoder if model.kind == "audio" else inner
        if not pretrained:
            _randomise(self.inner)
        self._names = model.input_names
        self._is_decoder = model.kind == "decoder"
        self.eval().requires_grad_(False)

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if not self._is_decoder:
            return (self.inner(**dict(zip(self._names, inputs, strict=True)))[0],)
        ids, mask, positions, *past = inputs
        cache = transformers.DynamicCache(config=self.inner.config)
        for layer, keys, values in zip(cache.layers, past[::2], past[1::2], strict=True):
            layer.lazy_initialization(keys, values)
            layer.keys, layer.values = keys, values
        logits = self.inner(
            ids, attention_mask=mask, position_ids=positions, past_key_values=cache
        ).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def _randomise(module: Any) -> None:
    """Seeded weights that keep activations near 1. No bias is 0, which would hide a lost one."""
    for name, tensor in module.state_dict().items():
        if not tensor.is_floating_point():
            continue
        if tensor.ndim > 1:
            owner = module.get_submodule(name.rpartition(".")[0])
            is_transposed = isinstance(owner, transformers.Conv1D)
            fan_in = len(tensor) if is_transposed else tensor[0].numel()
            gain = 2 if isinstance(owner, torch.nn.Conv2d) else 1  # A Relu halves the variance.
            middle, reach = 0, (3 * gain / fan_in) ** 0.5
        else:
            middle, reach = int(name.endswith(("weight", "running_var"))), 0.2
        tensor.copy_(torch.from_numpy(seeded_weight(name, tensor.shape, middle, reach)))
