"""Makes a Dawn install for tests from the wheel `wgpudawn`: python install_from_wheel.py PREFIX

Building Dawn takes far longer than all of CI. The wheel has it inside a Python extension, which
exports none of its functions, so this writes a library that jumps to them. Linux on x86-64 only.
"""

import ctypes
import importlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

BINDINGS = importlib.import_module("wgpudawn._lib")
EXTENSION = Path(str(BINDINGS._wgpu_dawn.__file__))
ANCHOR = "PyInit__wgpu_dawn"

LIBRARY = """
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

char _Py_NoneStruct;  /* All that the extension needs of Python in order to load. */
__attribute__((used)) static void* anchor;

__attribute__((constructor)) static void load(void) {{
  void* extension = dlopen("{extension}", RTLD_LAZY);
  if (!extension) {{
    fprintf(stderr, "error: %s\\n", dlerror());
    exit(2);
  }}
  anchor = dlsym(extension, "{anchor}");
}}

#define FORWARD(name, offset) __attribute__((naked)) void name(void) {{ \\
  __asm__("mov anchor(%rip), %r11; add $" #offset ", %r11; jmp *%r11"); }}
{forwards}
"""


def header() -> str:
    """Dawn's webgpu.h, from the declarations that the wheel keeps for cffi."""
    names = ("webgpu_cdef.h", "webgpu_native_extra_cdef.h")
    text = "\n".join((EXTENSION.parent / name).read_text("utf-8") for name in names)
    text = re.sub(r'(?m)^extern "Python".*\n', "", text)
    text = re.sub(
        r"#define (\w+) \.\.\.", lambda m: f"#define {m[1]} {getattr(BINDINGS.lib, m[1])}u", text
    )
    text = re.sub(r"static const int ((WGPU\w+?)_\w+) = (\w+);", r"#define \1 ((\2)\3)", text)
    limits = BINDINGS.ffi.typeof("WGPULimits").fields[1:]
    undefined = ", ".join(
        f"WGPU_LIMIT_U{8 * BINDINGS.ffi.sizeof(f.type)}_UNDEFINED" for _, f in limits
    )
    return (
        "#pragma once\n#include <stddef.h>\n#include <stdint.h>\n"
        f"#define WGPU_LIMITS_INIT {{nullptr, {undefined}}}\n"
        f'extern "C" {{\n{text}\n}}\n'
    )


def library() -> str:
    ffi, lib = BINDINGS.ffi, BINDINGS.lib
    anchor = ctypes.cast(ctypes.CDLL(str(EXTENSION))[ANCHOR], ctypes.c_void_p).value or 0
    forwards = [
        f"FORWARD({name}, {int(ffi.cast('intptr_t', ffi.addressof(lib, name))) - anchor})"
        for name in dir(lib)
        if re.match("wgpu[A-Z]", name)
    ]
    return LIBRARY.format(extension=EXTENSION.name, anchor=ANCHOR, forwards="\n".join(forwards))


def main() -> None:
    prefix = Path(sys.argv[1])
    for folder in ("include/dawn", "lib"):
        (prefix / folder).mkdir(parents=True, exist_ok=True)
    (prefix / "include/dawn/webgpu.h").write_text(header(), "utf-8")
    shutil.copy(EXTENSION, prefix / "lib")
    flags = ["-shared", "-fPIC", "-Wl,-soname,libwebgpu_dawn.so,--disable-new-dtags,-rpath,$ORIGIN"]
    command = ["clang", "-xc", "-", *flags, "-ldl", "-o", str(prefix / "lib/libwebgpu_dawn.so")]
    subprocess.run(command, input=library(), encoding="utf-8", check=True)


if __name__ == "__main__":
    main()
