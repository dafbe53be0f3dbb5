"""The page's controls, and the two sweeps that they ask for."""

from dataclasses import dataclass, replace

import numpy as np

from phasetrack.analysis.sweep import CONTENDERS, Condition, Measure, Sweep, method_of
from phasetrack.dashboard.controls import Choice, Number, Slider, Ticks
from phasetrack.dashboard.setting_controls import (
    NOISE_SEED,
    OPENING_VALUES,
    PARTICLE_CONTROLS,
    SNR,
    SYNTHESIS_CONTROLS,
    setting,
)
from phasetrack.dashboard.view import Values
from phasetrack.errors import InputError
from phasetrack.pipeline.analysis import chosen_bands
from phasetrack.pipeline.source import open_source
from phasetrack.settings.flat import PARTICLE_KEYS, from_flat
from phasetrack.settings.model import Settings

MOST_SAMPLES = 50_000
MOST_SNRS = 41
# A run cannot be cancelled midway, so this keeps each to a few seconds.
MOST_PARTICLE_STEPS = 1_000_000_000

_PARTICLE_COUNTS = (10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000)
_SIGNAL = [
    *SYNTHESIS_CONTROLS,
    replace(NOISE_SEED, label="First draw"),
    *(setting(Number, f"{edge}1", f"Band {edge}", unit="Hz", placeholder="auto") for edge in ("low", "high")),
]
CONTROLS = [
    Ticks("methods", "Methods", list(CONTENDERS), CONTENDERS),
    Choice("measure", "Error in", "phase", {"phase": "Phase", "frequency": "Frequency", "amplitude": "Amplitude"}),
    Slider("limit", "Failure", 30.0, 1, 90, 1, unit="°", help="The phase error that counts as failing."),
    Slider("draws", "Noise draws", 8, 2, 100, 1, help="Every method meets the same draws."),
    Number("lowest", "From", -12.0, -60, 80, unit="dB"),
    Number("highest", "To", 18.0, -60, 80, unit="dB"),
    Number("spacing", "Step", 3.0, 0.1, 40, unit="dB"),
    *(
        replace(control, label=f"{CONTENDERS[name].removesuffix(' particle filter')} particles", help="")
        for name, control in PARTICLE_CONTROLS.items()
    ),
    SNR,
    Choice("most_particles", "Particles up to", 10_000, {count: f"{count:,}" for count in _PARTICLE_COUNTS[2:]}),
    *_SIGNAL,
]


@dataclass(frozen=True)
class Comparison:
    """`settings` are those that show the same signal and band on the Explore page. `limit` is in radians."""

    settings: Settings
    by_snr: Sweep
    by_particles: Sweep
    draws: int
    measure: Measure
    limit: float
    particles: dict[str, int]


def comparison_of(values: Values) -> Comparison:
    settings = from_flat(OPENING_VALUES | values)
    _check_size(settings.synthesis.length, values)
    source = open_source(settings)
    settings = settings.replace(bands=chosen_bands(settings, source, source.lazily(settings)))
    if not (contenders := [name for name in CONTENDERS if name in values["methods"]]):
        raise InputError("No method is ticked; tick at least one.", "methods")
    particles = {name: values[key] for name in CONTENDERS if (key := PARTICLE_KEYS.get(method_of(name)))}
    snrs = {snr: Condition(snr, particles) for snr in _snrs(values["lowest"], values["highest"], values["spacing"])}
    counts = {
        float(count): Condition(values["snr"], dict.fromkeys(particles, count))
        for count in _PARTICLE_COUNTS
        if count <= values["most_particles"]
    }
    by_snr, by_particles = (Sweep(settings.synthesis, settings.bands[0], contenders, axis) for axis in (snrs, counts))
    limit = np.radians(values["limit"])
    return Comparison(settings, by_snr, by_particles, values["draws"], values["measure"], limit, particles)


def _snrs(lowest: float, highest: float, spacing: float) -> list[float]:
    if highest <= lowest:
        raise InputError(f"The SNR runs from {lowest:g} to {highest:g} dB; it must end above its start.", "snrs")
    snrs = np.unique(np.append(np.arange(lowest, highest, spacing), highest).round(6))
    if len(snrs) > MOST_SNRS:
        raise InputError(f"That makes {len(snrs)} SNRs; take a larger step, for at most {MOST_SNRS}.", "snrs")
    return [float(snr) for snr in snrs]


def _check_size(samples: int, values: Values) -> None:
    if samples > MOST_SAMPLES:
        message = f"The signal has {samples:,} samples; shorten it or lower the rate, for at most {MOST_SAMPLES:,}."
        raise InputError(message, "duration")
    for key in (*PARTICLE_KEYS.values(), "most_particles"):
        if values[key] > (most := MOST_PARTICLE_STEPS // samples):
            raise InputError(f"{samples:,} samples allow {most:,} particles; use fewer, or a shorter signal.", key)
