import numpy as np
import pytest
import soundfile

from phasetrack import InputError, read
from phasetrack.signals import limits

T = np.arange(64_000) / 16_000
STEREO = np.column_stack([0.5 * np.sin(2 * np.pi * 440 * T), 0.25 * np.cos(2 * np.pi * 300 * T)])


@pytest.mark.parametrize(
    ("name", "subtype", "error"),
    [
        ("a.wav", "PCM_U8", 1e-2),
        ("a.wav", "PCM_24", 1e-6),
        ("a.wav", "DOUBLE", 1e-15),
        ("a.aiff", "PCM_16", 1e-4),
        ("a.flac", "PCM_16", 1e-4),
        ("a.ogg", "VORBIS", 2e-2),
        ("a.mp3", "MPEG_LAYER_III", 2e-2),
    ],
)
def test_sound_reads_back_whole_and_in_spans(tmp_path, name, subtype, error):
    soundfile.write(tmp_path / name, STEREO, 16_000, subtype)
    recording = read(tmp_path / name)
    assert [(channel.name, channel.fs, channel.size) for channel in recording] == [("0", 16e3, 64e3), ("1", 16e3, 64e3)]
    whole = recording[1].data
    assert np.std(whole - STEREO[:, 1]) < error
    for start in (100, 40_001, 63_000):
        np.testing.assert_allclose(recording[1].span(start, start + 900), whole[start : start + 900], atol=1e-6)


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.flac"])
@pytest.mark.parametrize("kept", [30, 5000])
def test_truncated_sound_is_refused(tmp_path, name, kept):
    path = tmp_path / name
    soundfile.write(path, STEREO, 16_000)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"^{name}: .*(truncated|incomplete)"):
        read(path)


def test_a_streamed_wav_of_unknown_length_opens(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, STEREO, 16_000)
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:])
    assert read(path)[0].size == len(T)


def test_a_small_file_of_endless_silence_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1000)
    soundfile.write(tmp_path / "a.flac", np.zeros(1_000_000), 8000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(tmp_path / "a.flac")
