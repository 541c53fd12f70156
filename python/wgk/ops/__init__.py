"""A function for each built-in operator of the domain ai.onnx, made from its manifest."""

from wgk import _functions
from wgk.ops import microsoft as microsoft

__all__, __getattr__, __dir__ = _functions.serve_domain("ai.onnx", globals())
