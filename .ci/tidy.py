"""Runs clang-tidy: python .ci/tidy.py BUILD_FOLDER FILE...

Most of clang-tidy's time goes to the standard headers, so a target's files are checked as one text.
They are concatenated and not included, because some checks look only at the main file.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONFIG = ROOT / ".clang-tidy"

Flags = tuple[str, ...]


def sources_of(compiled: Path) -> list[Path]:
    """The files in a unity batch, or the file itself."""
    if compiled.parent.name != "Unity":
        return [compiled]
    names = re.findall(r'#include "(.*)"', compiled.read_text("utf-8"))
    return [ROOT / name for name in names]


def group_by_target(build: Path, files: list[Path]) -> dict[tuple[str, Flags], list[Path]]:
    known: dict[Path, tuple[str, Flags]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text("utf-8")):
        words = shlex.split(entry["command"])
        key = entry["output"].split(".dir/")[0], tuple(words[1 : words.index("-o")])
        known |= dict.fromkeys(sources_of(Path(entry["file"]).resolve()), key)

    groups = defaultdict(list)
    for file in files:
        if file in known:
            groups[known[file]].append(file)
            continue
        # This configuration leaves the file out, so it stands alone with a neighbour's flags.
        neighbour = next((path for path in known if path.parent == file.parent), None)
        if neighbour is None:
            sys.exit(f"error: no target builds {file} or a file beside it")
        groups[str(file), known[neighbour][1]].append(file)
    return groups


def check(files: list[Path], flags: Flags) -> bool:
    lines = [
        (f"{file}:{number}", line)
        for file in files
        for number, line in enumerate(file.read_bytes().splitlines(), 1)
    ]
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder) / "joined.cpp"
        joined.write_bytes(b"".join(line + b"\n" for _, line in lines))
        folders = dict.fromkeys(f"-iquote{file.parent}" for file in files)
        result = subprocess.run(
            ["clang-tidy", "--quiet", f"--config-file={CONFIG}", joined, "--", *flags, *folders],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
    if result.returncode != 0:
        place = re.escape(str(joined)) + r":(\d+)"
        report = re.sub(place, lambda match: lines[int(match[1]) - 1][0], result.stdout)
        # The numbers beside quoted lines are those of the joined text.
        print(re.sub(r"(?m)^ *\d* \|", "  |", report), flush=True)
    return result.returncode == 0


def main() -> int:
    files = [Path(name).resolve() for name in sys.argv[2:] if name.endswith(".cpp")]
    groups = group_by_target(Path(sys.argv[1]), files)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = [pool.submit(check, members, flags) for (_, flags), members in groups.items()]
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
