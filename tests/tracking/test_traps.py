"""Each kind of signal on which a tracker can be confidently wrong. The benchmark runs more draws of the same."""

import pytest

from benchmarks.accuracy import traps


@pytest.mark.parametrize(("name", "mode"), [(name, mode) for name in traps.TRAPS for mode in traps.modes_of(name)])
def test_the_tracker_is_right_or_says_that_it_does_not_know(name, mode):
    assert traps.shares(name, mode, range(3)).mean() <= traps.LIMIT
