"""Starting points, each of which shows one thing."""

from dataclasses import dataclass

from phasetrack.settings.flat import OPENING
from phasetrack.settings.model import Settings
from phasetrack.signals.examples import EXAMPLES
from phasetrack.signals.synthesis import PUBLISHED_EXPERIMENT, Component, Synthesis


@dataclass(frozen=True)
class Preset:
    title: str
    watch: str
    settings: Settings


def _synthetic(*components: Component, snr_db: float, bands: object = ((8, 13),)) -> Settings:
    return OPENING.replace(synthesis=Synthesis(components=components, duration=8, snr_db=snr_db), bands=bands)


def _meander(frequency: float, depth: float, **others: float) -> Component:
    return Component(frequency=frequency, fm="meander", fm_depth=depth, fm_rate=0.4).replace(**others)


_PUBLISHED = OPENING.replace(synthesis=PUBLISHED_EXPERIMENT, bands=[(8, 13)], observed="strongest", method="published")
_MIXED = _synthetic(Component(fm_depth=0.5), Component(frequency=40, amplitude=0.5, burst_duty=0.4), snr_db=40).replace(
    observed="strongest"
)

OPENING_PRESET = "fade"
# The menu's entry for an upload, which has no settings of its own.
OWN = "own"
PRESETS = {
    OPENING_PRESET: Preset(
        "A wandering tone that fades",
        "Play: the cloud spreads in the fade, then locks again. With 10 particles, the filter alone misses the turns.",
        OPENING,
    ),
    "tone": Preset(
        "A wavering tone in noise",
        "Smoothing makes the most of a regular swing. Lower the SNR to −9 dB: it holds, while Hilbert slips.",
        _synthetic(Component(am_depth=0.3, fm_depth=1), snr_db=3),
    ),
    "overtones": Preset(
        "A louder overtone",
        "The second harmonic is twice the fundamental. Hilbert follows it; the track keeps to the fundamental.",
        _synthetic(_meander(20, 4, seed=3, second_harmonic=2, third_harmonic=1), snr_db=8, bands=[(12, 56)]),
    ),
    "rivals": Preset(
        "Two rhythms in one band",
        "Hilbert blends the two. The track keeps to the stronger, and offers the other as a candidate.",
        _synthetic(_meander(34, 3, seed=1), _meander(46, 3, seed=2, amplitude=0.8), snr_db=8, bands=[(25, 55)]),
    ),
    "published3": Preset(
        "Published experiment, 3 dB",
        "The filter steadies Hilbert's frequency, but both lose the phase where the tone leaks out of the IMF.",
        _PUBLISHED,
    ),
    "published7": Preset(
        "Published experiment, 7 dB",
        "With less noise the IMF holds more of its tone, and the filter's phase pulls ahead of Hilbert's.",
        _PUBLISHED.replace(synthesis=PUBLISHED_EXPERIMENT.replace(snr_db=7)),
    ),
    "mixing": Preset(
        "Mode mixing",
        "Each fast burst pushes the 10 Hz tone into another IMF, so on one IMF every method loses the phase.",
        _MIXED,
    ),
    "repair": Preset(
        "Mode mixing, repaired",
        "Masked EMD keeps the 10 Hz tone in one IMF, and every method finds its phase again.",
        _MIXED.replace(decomposition="masked"),
    ),
    "chirp": Preset(
        "A chirp under the noise",
        "The signal looks like noise alone, yet the track climbs with the chirp.",
        _synthetic(Component(frequency=20, fm="chirp", fm_depth=6), snr_db=-10, bands=[(12, 28)]),
    ),
    "bursts": Preset(
        "Bursts",
        "Between bursts, presence falls and the track fades.",
        _synthetic(Component(fm_depth=0.5, burst_duty=0.5, burst_rate=0.4), snr_db=3),
    ),
    "few": Preset(
        "Too few particles",
        "With ten particles the filter alone does worse than Hilbert; add more. Smoothing recovers the tone anyway.",
        _synthetic(Component(frequency=20, fm_depth=5, fm_rate=0.4), snr_db=-3, bands=[(12, 28)]).replace(particles=10),
    ),
    "two": Preset(
        "Two tones at once",
        "One filter follows both; click a band at the top to see its particles.",
        _synthetic(
            Component(fm_depth=1),
            Component(frequency=16, amplitude=0.7, fm="wander", fm_depth=1.5, fm_rate=0.3),
            snr_db=5,
            bands=[(8, 13), (13, 19)],
        ),
    ),
    "crossing": Preset(
        "Two tones that cross",
        "Both bands are the same, yet each track keeps to its own tone through the crossing.",
        _synthetic(
            Component(frequency=14, fm="chirp", fm_depth=4),
            Component(frequency=14, amplitude=0.7),
            snr_db=10,
            bands=[(8, 20), (8, 20)],
        ),
    ),
    "noise": Preset(
        "Noise only",
        "Hilbert reports a frequency regardless; presence says that nothing is there.",
        _synthetic(Component(amplitude=0), snr_db=0),
    ),
    **{
        name: Preset(
            f"Recording: {example.title}",
            f"{example.description} Data: {example.credit}.",
            OPENING.replace(example=name, bands=[example.band]),
        )
        for name, example in EXAMPLES.items()
    },
}
