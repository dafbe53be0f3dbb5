"""Run one of this package's modules in a process of its own."""

import os
import sys


def module_command(module: str) -> list[str]:
    """It imports nothing from the current folder, where a user's own signal.py or random.py may lie."""
    return [sys.executable, "-P", "-m", module]


def inherited_imports() -> dict[str, str]:
    """An environment in which the child imports what this process does."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
