"""Outside data and tools, which lie beside the checkout when they are there at all."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SHARED = CHECKOUT.parent / "shared"


def shared(*parts):
    """A path under ../shared. Skips the test, or the module that is being imported, where it is absent."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"needs {Path('../shared', *parts)}", allow_module_level=True)
    return path


def make_cluster(folder, agents, fill, seed, *options):
    """A synthetic snapshot folder."""
    sizes = ["--agents", str(agents), "--fill", str(fill), "--seed", str(seed)]
    command = [sys.executable, shared("tools", "make_cluster.py"), folder, *sizes, *options]
    subprocess.run(command, check=True, capture_output=True)
    return folder
