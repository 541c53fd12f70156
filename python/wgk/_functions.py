"""Built-in operators as Python functions."""

import keyword
import re
from collections.abc import Callable, Iterable
from typing import Any

from wgk import _core
from wgk._devices import AdapterChoice, device_of

# Names that Python's users know as one word.
WHOLE_WORDS = re.compile(
    "ArgMax|ArgMin|Col2Im|CumProd|CumSum|MatMul|NaN|NBits|NonZero|PRelu|QLinear|SwiGLU"
)
# Only a model or `outputs=` can give Constant its dtype, and wgk.upload does its job.
WITHOUT_FUNCTION = {"ai.onnx.Constant"}
KERNEL_OPTIONS = {"outputs", "tunables", "variant"}


def function_name(operator_id: str) -> str:
    """ai.onnx.LogSoftmax is log_softmax."""
    name = WHOLE_WORDS.sub(lambda word: word[0].capitalize(), operator_id.rpartition(".")[2])
    name = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()
    return name + "_" if keyword.iskeyword(name) else name


def make_function(operator_id: str, module: str) -> Callable[..., Any]:
    from wgk._signatures import Operator  # Slow to import, and the `wgk` command never needs it.

    operator, name = Operator(operator_id), function_name(operator_id)
    positions, results = operator.positional_inputs, operator.results
    keywords, variadic = operator.keywords, operator.variadic
    takes_any_inputs = variadic is not None and variadic.side == "inputs"
    kernels: dict[AdapterChoice, _core.Kernel] = {}

    def kernel_for(values: Iterable[Any], adapter: AdapterChoice) -> _core.Kernel:
        if adapter is None:
            adapter = _adapter_of_tensors(values)
        if adapter not in kernels:
            kernels[adapter] = _core.Kernel(device_of(adapter), operator_id, "", False)
        return kernels[adapter]

    def refuse_unless_bound(inputs: tuple[Any, ...], named: dict[str, Any]) -> None:
        if options := KERNEL_OPTIONS & (named.keys() - keywords):
            raise TypeError(f"{name}() takes no {min(options)!r}, but wgk.get_kernel's call does")
        try:
            operator.signature.bind(*inputs, **named)
        except TypeError as error:
            raise TypeError(f"{name}(): {error}") from None

    def function(*inputs: Any, adapter: AdapterChoice = None, **named: Any) -> Any:
        arguments = dict(zip(positions, inputs, strict=False)) | named
        all_placed = takes_any_inputs or len(arguments) == len(inputs) + len(named)
        if not all_placed or not keywords.issuperset(named):
            refuse_unless_bound(inputs, named)
        if len(inputs) == 1 and len(positions) != 1 and _is_list_of_arrays(inputs[0]):
            # As one input it would be stacked, and concat([a, b]) would seem to work.
            raise TypeError(f"{name}(): give each array as an argument, not in a list")
        if variadic:
            kernel = kernel_for([*inputs, *named.values()], adapter)
            return variadic.run(kernel, operator.ports(variadic.side), inputs, arguments)
        outputs = kernel_for(arguments.values(), adapter).call(arguments)
        return outputs[results[0]] if len(results) == 1 else tuple(map(outputs.get, results))

    function.__name__ = function.__qualname__ = name
    function.__module__ = module
    function.__doc__ = operator.docstring()
    vars(function)["__signature__"] = operator.signature
    return function


def _is_list_of_arrays(value: Any) -> bool:
    return type(value) in (list, tuple) and any(getattr(item, "shape", ()) for item in value)


def _adapter_of_tensors(values: Iterable[Any]) -> int | None:
    for value in values:
        if isinstance(value, _core.Tensor):
            return value.adapter
    return None


def operators_of(domain: str) -> dict[str, str]:
    """Their ids, by the names of their functions."""
    ids = [each for each in _core.builtin_ids() if each.rpartition(".")[0] == domain]
    return {function_name(each): each for each in ids if each not in WITHOUT_FUNCTION}


def serve_domain(
    domain: str, module: dict[str, Any]
) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """A module's `__all__`, `__getattr__` and `__dir__`. A function is made on its first use."""
    ids = operators_of(domain)

    def find(name: str) -> Any:
        if name not in ids:
            raise AttributeError(f"module {module['__name__']!r} has no operator {name!r}")
        return module.setdefault(name, make_function(ids[name], module["__name__"]))

    return list(ids), find, lambda: list(ids)
