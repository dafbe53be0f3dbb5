from collections import defaultdict

import numpy as np
import pytest

import phasetrack as pt
from phasetrack.analysis.accuracy import forward_errors
from phasetrack.analysis.particle_need import Need, particle_advice, particle_need
from phasetrack.settings.flat import OPENING


def random_signal(generator):
    carrier = generator.choice([10, 20, 40])
    component = pt.Component(
        frequency=carrier,
        fm=generator.choice(["sine", "chirp", "wander", "meander"]),
        fm_depth=carrier * generator.uniform(0.05, 0.3),
        fade_depth=generator.choice([0, 0.7]),
    )
    signal = pt.synthesize(component, duration=4, snr_db=generator.uniform(-5, 25), seed=generator.integers(2**31))
    return signal, (0.6 * carrier, 1.45 * carrier)


def test_the_advice_foretells_what_a_rerun_with_more_particles_gains():
    generator, helped = np.random.default_rng(0), defaultdict(list)
    for _ in range(25):
        signal, band = random_signal(generator)
        runs = {count: pt.track(signal.data, signal.fs, band, particles=count) for count in (10, 50, 300, 5000)}
        best = forward_errors(runs.pop(5000), signal.truths[0])
        for run in runs.values():
            own = forward_errors(run, signal.truths[0])
            helped[particle_need(run.forward)].append(
                max(own.phase / best.phase, own.frequency / best.frequency) > 1.25
            )
    assert np.mean(helped[Need.MORE]) > 0.7 > np.mean(helped[Need.MAYBE]) > 0.1 > np.mean(helped[Need.ENOUGH])


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"particles": 10}, Need.MORE.value),
        ({"particles": 50}, Need.MAYBE.value),
        ({}, Need.ENOUGH.value),
        ({"causal": True}, Need.MAYBE.value),
        ({"method": "published", "particles": 10}, Need.MORE.value),
        ({"method": "hilbert"}, "This method uses no particles."),
    ],
)
def test_the_advice_on_the_opening_example(options, advice):
    signal = OPENING.synthesis.render()
    assert particle_advice(pt.track(signal.data, signal.fs, OPENING.bands[0], **options)) == advice
