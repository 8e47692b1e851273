"""Starts the binary that the wheel holds."""

import os
import subprocess
import sys
from pathlib import Path


def main() -> None:
    folder = Path(__file__).parent / "bin"
    # Windows cannot replace a process, and would lose the exit status.
    if sys.platform == "win32":
        sys.exit(subprocess.call([folder / "salcheck.exe", *sys.argv[1:]]))
    os.execv(folder / "salcheck", ["salcheck", *sys.argv[1:]])


if __name__ == "__main__":
    main()
