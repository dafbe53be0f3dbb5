"""Small files of each format. XDF has no writer in Python, so its chunks are put together here."""

import struct

import edfio
import h5py
import mne
import numpy as np
import soundfile
import wfdb
from nptdms import ChannelObject, TdmsWriter
from scipy.io import netcdf_file, savemat


def xdf_chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def xdf_stream(number, name, rate, stamps, values, labels=(), kind="EEG", clock_offset=0.0):
    """`values` has a row for each stamp, or is a list of strings."""
    is_text = isinstance(values, list)
    described = "".join(f"<channel><label>{label}</label><unit>microvolts</unit></channel>" for label in labels)
    header = (
        f"<info><name>{name}</name><type>{kind}</type><channel_count>{1 if is_text else values.shape[1]}"
        f"</channel_count><nominal_srate>{rate}</nominal_srate><channel_format>{'string' if is_text else 'double64'}"
        f"</channel_format><desc><channels>{described}</channels></desc></info>"
    )
    rows = [bytes([1, len(row)]) + row.encode() if is_text else row.astype("<f8").tobytes() for row in values]
    samples = [struct.pack("<Bd", 8, stamp) + row for stamp, row in zip(stamps, rows, strict=True)]
    batches = [samples[first : first + 50] for first in range(0, len(samples), 50)]
    chunks = [
        (2, header.encode()),
        (4, struct.pack("<dd", stamps[0], clock_offset)),
        *((3, bytes([1, len(batch)]) + b"".join(batch)) for batch in batches),
        (6, f"<info><sample_count>{len(stamps)}</sample_count></info>".encode()),
    ]
    return b"".join(xdf_chunk(tag, struct.pack("<I", number) + content) for tag, content in chunks)


def save_xdf(path, *streams):
    path.write_bytes(b"XDF:" + xdf_chunk(1, b"<info><version>1.0</version></info>") + b"".join(streams))
    return path


def save_tdms(path, *segments):
    """Each segment is a list of (group, channel, values, properties)."""
    with TdmsWriter(path) as writer:
        for segment in segments:
            writer.write_segment([ChannelObject(*channel) for channel in segment])
    return path


def _hdf5(path, x):
    with h5py.File(path, "w") as file:
        file["x"] = x


def _netcdf(path, x):
    with netcdf_file(path, "w") as file:
        file.createDimension("n", len(x))
        file.createVariable("x", "d", ("n",))[:] = x


def _brainvision(path, x):
    x.astype("<f4").tofile(path.with_suffix(".eeg"))
    path.write_text(
        f"Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile={path.stem}.eeg\n"
        f"DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=1\nDataPoints={len(x)}\n"
        "SamplingInterval=10000\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\nCh1=Cz,,1,uV\n"
    )


def _eeglab(path, x):
    x.astype("<f4").tofile(path.with_suffix(".fdt"))
    savemat(path, {"nbchan": 1, "pnts": len(x), "srate": 100, "data": f"{path.stem}.fdt"}, appendmat=False)


def _fif(path, x):
    mne.io.RawArray(1e-6 * x[None], mne.create_info(1, 100, "eeg"), verbose="error").save(
        path, overwrite=True, verbose="error"
    )


def _wfdb(path, x):
    wfdb.wrsamp(path.stem, 100, ["mV"], ["x"], x[:, None], fmt=["16"], write_dir=str(path.parent))


# Each saves a vector between -1 and 1, whose length is a multiple of 100.
WRITERS = {
    **dict.fromkeys(["a.wav", "a.flac", "a.ogg", "a.mp3"], lambda path, x: soundfile.write(path, x, 8000)),
    "a.edf": lambda path, x: edfio.Edf([edfio.EdfSignal(x, 100)]).write(path),
    "a.npy": np.save,
    "a.npz": lambda path, x: np.savez(path, x=x),
    "a.mat": lambda path, x: savemat(path, {"x": x}),
    "a.h5": _hdf5,
    "a.nc": _netcdf,
    "a.vhdr": _brainvision,
    "a.set": _eeglab,
    "a_raw.fif": _fif,
    "a.hea": _wfdb,
    "a.xdf": lambda path, x: save_xdf(path, xdf_stream(1, "s", 100, np.arange(len(x)) / 100, x[:, None])),
    "a.tdms": lambda path, x: save_tdms(path, *([("g", "x", part, {"wf_increment": 0.01})] for part in np.split(x, 4))),
}
