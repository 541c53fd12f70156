"""The `wgk` command, which is a program that lies in this package."""

import os
import subprocess
import sys
from pathlib import Path


def main() -> None:
    program = str(Path(__file__).with_name("wgk.exe" if sys.platform == "win32" else "wgk"))
    if sys.platform == "win32":  # There, exec returns to the shell at once.
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
