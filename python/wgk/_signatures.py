"""What a built-in manifest says, as a Python signature and a docstring."""

import json
from inspect import Parameter, Signature
from typing import Any

from wgk import _core
from wgk._variadic import VARIADIC

ARGUMENT_TYPES = {"u32": "int", "i32": "int", "f32": "float", "bool": "bool", "string": "str"}


class TypeText(str):
    """An annotation that prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _parameter(name: str, kind: Any, type_text: str, required: bool, default: Any) -> Parameter:
    if not required and default is None and type_text != "Any":
        type_text += " | None"
    given = Parameter.empty if required else default
    return Parameter(name, kind, default=given, annotation=TypeText(type_text))


def _attribute_type(default: Any, choices: list[Any] | None) -> str:
    if choices and all(isinstance(choice, str) for choice in choices):
        return f"Literal{choices}"
    # JSON does not tell 1 from 1.0, and a float parameter takes both.
    return {str: "str", bool: "bool", int: "float", float: "float"}.get(type(default), "Any")


class Operator:
    def __init__(self, operator_id: str) -> None:
        self._id = operator_id
        self._manifest = json.loads(_core.builtin_manifest(operator_id))
        self.variadic = VARIADIC.get(operator_id)
        self._variadic_side = self.variadic.side if self.variadic else None
        for name in self.variadic.own_settings if self.variadic else ():
            del self._manifest["attributes"][name]
        outputs = self._manifest["outputs"]
        self.results = [name for name, port in outputs.items() if not port.get("optional")]

        adapter = _parameter("adapter", Parameter.KEYWORD_ONLY, "int | str", False, None)
        parameters = [*self._input_parameters(), *self._setting_parameters(), adapter]
        self.positional_inputs = [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
        self.keywords = {p.name for p in parameters if p.kind != p.VAR_POSITIONAL}
        self.signature = Signature(parameters, return_annotation=TypeText(self._return_type()))

    def ports(self, side: str) -> list[str]:
        return list(self._manifest[side])

    def _return_type(self) -> str:
        if self._variadic_side == "outputs":
            return "tuple[Tensor, ...]"
        tensors = ", ".join(["Tensor"] * len(self.results))
        return tensors if len(self.results) == 1 else f"tuple[{tensors}]"

    def _input_parameters(self) -> list[Parameter]:
        if self._variadic_side == "inputs":
            return [_parameter("inputs", Parameter.VAR_POSITIONAL, "ArrayLike", True, None)]
        parameters: list[Parameter] = []
        kind: Any = Parameter.POSITIONAL_OR_KEYWORD
        for name, port in self._manifest.get("inputs", {}).items():
            required = not port.get("optional")
            if required and parameters and parameters[-1].default is None:
                kind = Parameter.KEYWORD_ONLY  # Python's required arguments must come first.
            parameters.append(_parameter(name, kind, "ArrayLike", required, None))
        return parameters

    def _setting_parameters(self) -> list[Parameter]:
        settings = []
        for name, attribute in self._manifest.get("attributes", {}).items():
            rules = self._manifest.get("attributeConstraints", {}).get(name, {})
            default = attribute.get("default")
            type_text = _attribute_type(default, rules.get("values"))
            settings.append((name, type_text, rules.get("required", False), default))
        for name, argument in self._manifest.get("args", {}).items():
            type_text = ARGUMENT_TYPES[argument["kind"]]
            settings.append((name, type_text, argument.get("required", True), None))
        # As in a kernel's call, a name that is used twice means the first.
        taken = set(self._manifest.get("inputs", {}))
        parameters = []
        for name, type_text, required, default in settings:
            if name not in taken:
                taken.add(name)
                kind = Parameter.KEYWORD_ONLY
                parameters.append(_parameter(name, kind, type_text, required, default))
        return parameters

    def docstring(self) -> str:
        lines = [f"{self._id}. {self._manifest.get('description', '')}".strip()]
        sections = {
            "Inputs": self._manifest.get("inputs", {}),
            "Settings": self._manifest.get("attributes", {}) | self._manifest.get("args", {}),
            "Returns": {name: self._manifest["outputs"][name] for name in self.results},
        }
        if side := self._variadic_side:
            first = next(iter(self._manifest[side].values()))
            sections["Inputs" if side == "inputs" else "Returns"] = {
                side: {"dtype": first["dtype"]}
            }
        for title, entries in sections.items():
            described = [self._describe(name, entry) for name, entry in entries.items()]
            lines += ["", f"{title}:", *described] if described else []
        return "\n".join(lines)

    def _describe(self, name: str, entry: dict[str, Any]) -> str:
        if dtype := entry.get("dtype"):
            name += f" ({', '.join(self._manifest.get('typeConstraints', {}).get(dtype, [dtype]))})"
        return f"    {name}: {entry['description']}" if "description" in entry else f"    {name}"
