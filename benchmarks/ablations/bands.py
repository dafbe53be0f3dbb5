"""The heuristics that choose a band: the priors that switch each off, and a check that fails without it."""

import numpy as np
from scipy import signal

import phasetrack as pt
from benchmarks.accuracy import sources
from benchmarks.accuracy.scenarios import TAU, clock, drift, noise
from benchmarks.accuracy.sources import phasor, with_harmonics
from phasetrack.tracking.bands import clearest_band, survey_bands
from phasetrack.tracking.lazy import LazySignal

FS = 250
T = clock(FS, 20)


def _suggested(hz, weights=(1,), noise_size=0.1, t=T, plus=0.0):
    rng = np.random.default_rng(0)
    return pt.suggest_bands(
        with_harmonics(rng, phasor(rng, t, hz), weights) + noise_size * noise(rng, len(t)) + plus, FS
    )


def _first_holds(found, hz):
    """All of the frequency's range, and not much else."""
    low, high = found[0].band if found else (np.nan, np.nan)
    return bool(np.min(hz) / 1.6 < low < np.min(hz) and np.max(hz) < high < 1.6 * np.max(hz))


def _resonator(rng, t, hz, width):
    rhythm = signal.lfilter([1], [1, -np.exp((TAU * 1j * hz - np.pi * width) / FS)], rng.normal(size=len(t))).real
    return rhythm / rhythm.std()


def finds_daily_rhythms():
    draws = (sources.activity(np.random.default_rng(seed)) for seed in range(20))
    return sum(_first_holds(pt.suggest_bands(*draw), 1 / 86400) for draw in draws) >= 18


def finds_a_strong_rhythm_of_four_cycles():
    return all(_suggested(cycles / 20) for cycles in (4.2, 4.4, 4.6))


def guesses_a_doubtful_rhythm():
    draws = (0.09 * np.cos(TAU * 0.35 * T) + noise(np.random.default_rng(seed), len(T)) for seed in range(20))
    bands = [clearest_band(*survey_bands(LazySignal.of(x, FS)))[0] for x in draws]
    return sum(low < 0.35 < high for low, high in bands) >= 9


def ignores_an_uneven_background():
    x = noise(np.random.default_rng(0), 200_000)
    return not pt.suggest_bands(
        x + 0.7 * signal.sosfilt(signal.butter(1, (20, 30), "band", fs=FS, output="sos"), x), FS
    )


def finds_faint_broad_rhythms():
    draws = (noise(rng, len(T)) + 0.5 * _resonator(rng, T, 10, 3) for rng in map(np.random.default_rng, range(10)))
    return (
        sum(any(low < 10 < high for low, high in (each.band for each in pt.suggest_bands(x, FS))) for x in draws) >= 7
    )


def ignores_rounding():
    return len(pt.suggest_bands(np.round(30_000 * np.cos(TAU * 30 * T)), FS)) == 1


def prefers_a_loud_rhythm_to_a_faint_line():
    rng = np.random.default_rng(0)
    x = noise(rng, len(T), 2) + 0.5 * np.cos(TAU * 3 * T) + 0.12 * np.cos(TAU * 83 * T)
    return _first_holds(pt.suggest_bands(x, FS), 3)


def holds_a_broad_peak():
    rng, t = np.random.default_rng(0), clock(FS, 200)
    x = signal.sosfilt(signal.butter(6, (20, 36), "band", fs=FS, output="sos"), noise(rng, len(t)))
    found = pt.suggest_bands(x + 0.25 * noise(rng, len(t)), FS)
    return _first_holds(found, (21, 35)) and abs(found[0].frequency - 28) < 1


def holds_fast_modulation():
    hz = 30 + 9 * np.cos(TAU * 4.3 * T)
    return _first_holds(_suggested(hz), hz)


def leaves_out_faint_neighbours():
    return _first_holds(_suggested(20, plus=0.15 * sum(np.cos(TAU * hz * T) for hz in (25.3, 31.7, 37.3))), 20)


def leaves_room_round_a_steady_tone():
    low, high = _suggested(20)[0].band
    return low < 18 < 22 < high


def holds_the_ends_of_a_sweep():
    hz = 10 * 3 ** (T / T[-1])
    return _first_holds(_suggested(hz, noise_size=0.5), hz)


def names_hum_that_is_a_little_off():
    return _suggested(50.15, t=clock(FS, 60))[0].is_mains


def finds_a_faint_steady_fundamental():
    t = clock(FS, 200)
    hz = 7 * (1 + 0.01 * drift(np.random.default_rng(1), t, 0.05))
    return _first_holds(_suggested(hz, (0.15, 0, 1), 1, t), hz)


def holds_a_slow_deep_swing():
    hz = 30 + 13 * np.cos(TAU * 0.1 * T)
    return _first_holds(_suggested(hz), hz)


def holds_a_quick_deep_swing():
    hz = 30 + 13 * np.cos(TAU * 1.1 * T)
    return _first_holds(_suggested(hz, noise_size=0.3), hz)


def finds_the_fundamental_of_a_run_up():
    hz = 10 + 20 * T / T[-1]
    return _first_holds(_suggested(hz, (0.4, 1, 0.5)), hz)


def keeps_apart_tones_that_take_turns():
    found = _suggested(np.where(T < 12, 10, 27))
    return len(found) == 2 and (_first_holds(found, 10) or _first_holds(found, 27))


ABLATIONS = {
    "a power law under slow rhythms": ({"SLOW_BINS": 0}, finds_daily_rhythms),
    "leakage is not steep noise": ({"STEEPEST_NOISE": np.inf}, finds_a_strong_rhythm_of_four_cycles),
    "a doubtful peak is the best guess": ({"DOUBTFUL_PEAKS": 0}, guesses_a_doubtful_rhythm),
    "limited trust in the background": ({"BACKGROUND_BINS": 1e9}, ignores_an_uneven_background),
    "tests for broad peaks": ({"PEAK_WIDTHS": (1,)}, finds_faint_broad_rhythms),
    "no peaks far below the strongest": ({"FAINTEST": 0}, ignores_rounding),
    "power counts in the ranking": ({"POWER_RANK": 0}, prefers_a_loud_rhythm_to_a_faint_line),
    "a peak reaches down to its foot": ({"PEAK_FOOT": 1}, holds_a_broad_peak),
    "sidebands join their tone": ({"SIDEBAND_GAP": 1}, holds_fast_modulation),
    "faint lines are no sidebands": ({"LEAST_SIDEBAND": 0}, leaves_out_faint_neighbours),
    "a margin round a steady tone": ({"BAND_MARGIN": 0}, leaves_room_round_a_steady_tone),
    "a margin beyond a swing": ({"SWING_MARGIN": 0}, holds_the_ends_of_a_sweep),
    "mains hum may be a little off": ({"MAINS_TOLERANCE": 0}, names_hum_that_is_a_little_off),
    "a peak leads its multiples": ({"OVERTONE_TOLERANCE": 0}, finds_a_faint_steady_fundamental),
    "following the clearest peak through time": ({"SURVEY_CYCLES": ()}, holds_a_slow_deep_swing),
    "following it in short frames too": ({"SURVEY_CYCLES": (40,)}, holds_a_quick_deep_swing),
    "looking below a ridge for its fundamental": ({"FUNDAMENTAL_CONTRAST": np.inf}, finds_the_fundamental_of_a_run_up),
    "a sweep has no gaps": ({"SURVEY_GAP": np.inf}, keeps_apart_tones_that_take_turns),
}
