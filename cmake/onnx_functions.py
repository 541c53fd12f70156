"""Writes the function bodies of ONNX's operators for src/model/onnx/functions.cpp.

The output is the bytes of a ModelProto, as C++ numbers. Its functions have conditions in their
metadata, all of which a node must meet:

    from opset, before opset       bounds on the node's opset
    given inputs, given outputs    "101" if the second of three is left out
    an attribute's name            its value; "" if it is left out, "*" for any value
"""

import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx import FunctionProto, NodeProto, TensorProto, helper, numpy_helper
from onnx.defs import OpSchema

# Stands for any integer. Where a body has it as a constant, it becomes the attribute itself.
ANY = 7777
# Stands for the first input's type. A body for it also widens its sums where the others would not.
ANY_FLOAT = TensorProto.FLOAT16
LOSS: dict[str, Sequence[Any]] = {"reduction": ["none", "sum", "mean"], "ignore_index": [ANY]}

# ONNX makes these operators' bodies for a given node. Here are the values of each attribute that
# shapes the body. An operator that also depends on its inputs' shapes cannot be listed.
MADE_FOR_A_NODE: dict[str, dict[str, Sequence[Any]]] = {
    "CenterCropPad": {"axes": [[ANY]]},
    "GeGLU": {},
    "GroupedMatMul": {"transB": [0, 1]},
    "LogCumSumExp": {},
    "NegativeLogLikelihoodLoss": LOSS,
    "SoftmaxCrossEntropyLoss": LOSS,
}


def presences(parameters: Sequence[OpSchema.FormalParameter]) -> Iterator[str]:
    optional = OpSchema.FormalParameterOption.Optional
    for digits in itertools.product(*("01" if p.option == optional else "1" for p in parameters)):
        yield "".join(digits).rstrip("0")


def generalised(nodes: Sequence[NodeProto], like: str, baked_in: str) -> Iterator[NodeProto]:
    """The nodes with ANY_FLOAT as the type of `like`, and ANY as the attribute `baked_in`."""
    for node in nodes:
        values = {
            a.name: helper.get_attribute_value(a) for a in node.attribute if not a.ref_attr_name
        }
        constant = values.get("value") if node.op_type == "Constant" else None
        if node.op_type == "Cast" and values["to"] == ANY_FLOAT:
            yield helper.make_node("CastLike", [node.input[0], like], node.output)
        elif constant and numpy_helper.to_array(constant).tolist() == [ANY]:
            scalar = helper.make_node("Constant", [], node.output)  # It broadcasts alike.
            scalar.attribute.add(name="value_int", type="INT", ref_attr_name=baked_in)
            yield scalar
        elif constant and constant.data_type == ANY_FLOAT:
            raise ValueError(f"{node.output[0]} is a constant of the input's type")
        else:
            yield node


def made_for_nodes(schema: OpSchema) -> Iterator[tuple[FunctionProto, dict[str, str]]]:
    choices = MADE_FOR_A_NODE[schema.name]
    baked_in = next((name for name, values in choices.items() if values == [ANY]), "")
    opset = schema.context_dependent_function_opset_versions[0]  # type: ignore[attr-defined]
    types = [TensorProto.INT64 if p.type_str == "Tind" else ANY_FLOAT for p in schema.inputs]
    for inputs, outputs, *values in itertools.product(
        presences(schema.inputs), presences(schema.outputs), *([None, *v] for v in choices.values())
    ):
        attributes = dict(zip(choices, values, strict=True))
        node = helper.make_node(
            schema.name,
            [p.name * int(given) for p, given in zip(schema.inputs, inputs, strict=False)],
            [p.name * int(given) for p, given in zip(schema.outputs, outputs, strict=False)],
            **attributes,
        )
        body = FunctionProto.FromString(
            schema.get_context_dependent_function_with_opset_version(  # type: ignore[attr-defined]
                opset,
                node.SerializeToString(),
                [helper.make_tensor_type_proto(t, None).SerializeToString() for t in types],
            )
        )
        nodes = list(generalised(body.node, body.input[0], baked_in))
        del body.node[:]
        body.node.extend(nodes)
        conditions = {name: spelled(value) for name, value in attributes.items()}
        yield body, conditions | {"given inputs": inputs, "given outputs": outputs}


def spelled(value: object) -> str:
    return "" if value is None else "*" if value in (ANY, [ANY]) else str(value)


def functions_of(schema: OpSchema, opsets: dict[str, str]) -> Iterator[FunctionProto]:
    bodies: list[tuple[FunctionProto, dict[str, str]]] = []
    if versions := schema.function_opset_versions:  # type: ignore[attr-defined]
        body = schema.get_function_with_opset_version(versions[0])  # type: ignore[attr-defined]
        bodies = [(FunctionProto.FromString(body), {})]
    elif schema.name in MADE_FOR_A_NODE:
        bodies = list(made_for_nodes(schema))
    for function, conditions in bodies:
        function.ClearField("doc_string")
        defaults = (attribute.default_value for attribute in schema.attributes.values())
        function.attribute_proto.extend(default for default in defaults if default.name)
        helper.set_metadata_props(function, opsets | conditions)
        yield function


def main() -> None:
    library = onnx.ModelProto(ir_version=onnx.IR_VERSION)
    schemas = sorted(
        onnx.defs.get_all_schemas_with_history(),
        key=lambda schema: (schema.domain, schema.name, schema.since_version),
    )
    for schema, later in zip(schemas, [*schemas[1:], None], strict=True):
        opsets = {"from opset": str(schema.since_version)}
        if later and (later.domain, later.name) == (schema.domain, schema.name):
            opsets["before opset"] = str(later.since_version)
        library.functions.extend(functions_of(schema, opsets))
    Path(sys.argv[1]).write_text(",".join(map(str, library.SerializeToString())) + "\n")


if __name__ == "__main__":
    main()
