"""Lists what a user's code or script can name. Each function yields a subject and its items."""

import enum
import inspect
import json
import re
import shutil
from pathlib import Path

import wgk as package
from wgk import backend

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "tests/compatibility/0.1"
PROTOCOLS = {"__array__", "__bool__", "__call__", "__dlpack__", "__dlpack_device__"}
# The keys of these objects are a package's or a model's own names.
BY_NAME = {"args", "attributes", "attrs", "inputs", "outputs", "tensors", "tunables", "values"}


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def parameters_of(function):
    """With the place of each that has one, and the number that are required."""
    required = 0
    for index, each in enumerate(inspect.signature(function).parameters.values()):
        place = {each.KEYWORD_ONLY: "", each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}
        default = "" if each.default is each.empty else "=" + compact(each.default)
        required += not default and not place.get(each.kind)
        yield place.get(each.kind, f"{index}:") + each.name + default
    yield f"({required})"


def public_members(owner):
    return [name for name in dir(owner) if not name.startswith("_") or name in PROTOCOLS]


def class_names(subject, cls):
    if issubclass(cls, Exception):
        yield subject, [base.__name__ for base in cls.__bases__]
    elif issubclass(cls, enum.Enum):
        yield subject, [f"{member.name}={member.value}" for member in cls]
    else:
        members = public_members(cls)
        yield subject, [*members, *getattr(cls, "__dataclass_fields__", ())]
        for name in ["__init__", *members]:
            if inspect.isfunction(member := vars(cls).get(name)):
                yield f"{subject}.{name}", parameters_of(member)


def python_names():
    # `backend` is there once it is imported, as here.
    yield "python wgk", public_members(package)
    yield "python wgk.backend", backend.__all__
    for module in (package, backend, package.ops, package.ops.microsoft):
        for name in module.__all__:
            subject, member = f"python {module.__name__}.{name}", getattr(module, name)
            if inspect.isclass(member):
                yield from class_names(subject, member)
            elif inspect.isfunction(member) or inspect.ismethod(member):
                yield subject, parameters_of(member)


def c_names():
    header = re.sub(r"(?s)/\*.*?\*/", "", (ROOT / "include/wgk/wgk_c.h").read_text("utf-8"))
    yield (
        "c constants",
        [f"{name}={value}" for name, value in re.findall(r"(WGK_\w+) = (\d+)", header)],
    )
    for result, name, parameters in re.findall(r"(?m)^(\S.*) (wgk_\w+)\(([^)]*)\);", header):
        types = [re.sub(r"\s\w+$", "", each.strip()) for each in parameters.split(",")]
        yield f"c {name}", [f"{result}({','.join(types)})".replace(" ", "-")]
    for members, name in re.findall(r"typedef (struct \w+ \{[^}]*\}|[\w ]+) (wgk_\w+);", header):
        yield f"c {name}", ["-".join(members.split())]


def flag_names(wgk):
    commands = re.findall(r"(?m)^  ([a-z-]+)  ", wgk("--help").stdout)
    for command in ["", *commands]:
        text = wgk(*command.split(), "--help").stdout
        yield f"flags wgk {command}".strip(), re.findall(r"(?m)^ {2,10}(?:-h, *)?(--[a-z-]+)", text)


def keys_of(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, path + "[]")
    elif isinstance(value, dict):
        by_name = path.rpartition(".")[2] in BY_NAME
        for key, member in value.items():
            below = f"{path}.{'*' if by_name else key}"
            yield below
            # Whether a candidate wins depends on its time, and it has the keys of any other.
            if key != "winner":
                yield from keys_of(member, below)


def json_names(wgk):
    shutil.copytree(SAMPLES, wgk.folder, dirs_exist_ok=True)
    model = "someone/tripler --package my.Scale --input x=random:2"
    for line in [
        "devices",
        "list",
        "run my.Scale --input x=random:4",
        f"run-model {model} --repeat 1 --profile --verify",
        "explain my.Scale --input x=random:4 --wgsl",
        "test my.Scale",
        "bench my.Scale --compare results.json --save-tensors saved",
        "tune my.Scale --dry-run",
        "tune --export records.json",
        "tune --import records.json",
        "check my.Scale --cases my.Scale/test.json --simulate full --simulate no-f16",
        "new my.Other",
        "pack my.Scale",
        "pull webgpu-kernels/my.Scale",
    ]:
        # This machine may be slower than the sample's, and one case is to fail its check.
        document = wgk.json(*line.split(), status={0, 1}, env={"HF_HUB_CACHE": "hub"})
        yield f"json {line.split()[0]}", keys_of(document)


def operator_names(wgk):
    """What a kernel's call names. An item that ends in ? may be left out."""
    for operator in wgk.json("list")["operators"]:
        items = [
            f"{side.removesuffix('puts')}:{name}{'?' * port['optional']}"
            for side in ("inputs", "outputs")
            for name, port in operator[side].items()
        ]
        items += [
            name + "?" * (not each["required"]) for name, each in operator["attributes"].items()
        ]
        yield f"operator {operator['op']}", items


def properties_of(schema):
    for key, value in schema.items() if isinstance(schema, dict) else enumerate(schema):
        if key == "properties":
            yield from value
        if isinstance(value, dict | list):
            yield from properties_of(value)


def schema_names():
    for path in sorted((ROOT / "schemas").iterdir()):
        yield f"schema {path.name}", properties_of(json.loads(path.read_text("utf-8")))
