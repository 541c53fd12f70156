"""python bench/models export|prove|compare. See docs/real-models.md."""

import importlib
import sys
from pathlib import Path

COMMANDS = ("export", "prove", "compare")

# bench/ takes this folder's place, so that the scripts there can be imported.
sys.path[0] = str(Path(__file__).resolve().parents[1])

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(f"usage: python bench/models {'|'.join(COMMANDS)} [--help]")
    # Imported by name, since only some commands need PyTorch.
    sys.exit(importlib.import_module(f"models.{sys.argv[1]}").main(sys.argv[2:]))
