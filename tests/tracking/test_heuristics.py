"""Nothing is kept that the tracker can do without."""

import ast
import re
from pathlib import Path

import pytest

import phasetrack
from benchmarks.ablations.registry import ABLATIONS, outcomes
from phasetrack.tracking import priors


@pytest.mark.parametrize("name", ABLATIONS)
def test_a_check_passes_with_the_heuristic_and_fails_without_it(name):
    assert outcomes(name) == (True, False)


def test_each_prior_is_set_once_and_used():
    nodes = ast.walk(ast.parse(Path(priors.__file__).read_text()))
    names = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    source = "".join(path.read_text("utf-8") for path in Path(phasetrack.__file__).parent.rglob("*.py"))
    assert sorted(names) == sorted(set(re.findall(r"priors\.([A-Z][A-Z_]+)\b", source)) - {"NAME"})
