"""The time series of a Neurodata Without Borders file: each a group with `data`, and a rate or `timestamps`."""

import math
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from posixpath import dirname, join
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from phasetrack.arrays import Floats
from phasetrack.signals.formats.variables import Contents, Variable
from phasetrack.signals.limits import check_unpacked


def time_series(file: h5py.File, datasets: Mapping[str, h5py.Dataset], path: Path) -> Contents:
    """`datasets` are those that are stored in the file itself."""
    contents = Contents()
    for group in dict.fromkeys(dirname(name) for name in datasets if name.rpartition("/")[2] == "data"):
        data = datasets[join(group, "data")]
        start, stamps = (_member(file, datasets, group, name) for name in ("starting_time", "timestamps"))
        if data.dtype.kind not in "fiu" or data.size < 2:
            continue
        if start is not None and "rate" in start.attrs:
            contents.add_attributes(f"{group}/data/", {"rate": start.attrs["rate"]})
        elif stamps is not None:
            load = partial(read_dataset, stamps, path)
            contents.add(Variable(f"{group}/timestamps", stamps.shape, stamps.dtype, load))
            contents.add_attributes(f"{group}/timestamps/", {"unit": "s"})
        else:
            continue
        samples = cache(partial(_samples, data, datasets.get(f"{group}/channel_conversion"), path))
        contents.add(Variable(f"{group}/data", data.shape, data.dtype, samples, "columns"))
        contents.add_attributes(f"{group}/data/", {"unit": data.attrs.get("unit", "")})
    return contents


def _member(file: h5py.File, datasets: Mapping[str, h5py.Dataset], group: str, name: str) -> h5py.Dataset | None:
    """Series share their timestamps through links. A soft one is looked up, as following it could leave the file."""
    link = file[group or "/"].get(name, getlink=True)
    if isinstance(link, h5py.SoftLink):
        return datasets.get(join("/", group, link.path).lstrip("/"))
    if isinstance(link, h5py.HardLink):
        return next((dataset for dataset in datasets.values() if dataset == file[join(group, name)]), None)
    return None


def read_dataset(dataset: h5py.Dataset, path: Path) -> NDArray[Any]:
    check_unpacked(max(dataset.size, math.prod(dataset.chunks or ())) * dataset.dtype.itemsize, path)
    return np.asarray(dataset[()])


def _samples(data: h5py.Dataset, per_channel: h5py.Dataset | None, path: Path) -> NDArray[Any]:
    gains = 1.0 if per_channel is None else read_dataset(per_channel, path).astype(float)
    return calibrated(read_dataset(data, path), {"conversion": 1.0, **data.attrs}, gains)


def calibrated(stored: NDArray[Any], attributes: Mapping[str, Any], per_channel: Floats | float = 1.0) -> NDArray[Any]:
    """data × conversion × channel_conversion + offset. Without a conversion, an offset could be of anything."""
    conversion = np.asarray(attributes.get("conversion"))
    if stored.dtype.kind not in "fiu" or conversion.dtype.kind not in "fiu" or conversion.size != 1:
        return stored
    gains, offset = np.float64(conversion.item()) * per_channel, np.asarray(attributes.get("offset", 0), float).item()
    return stored if np.all(gains == 1) and not offset else np.asarray(stored * gains + offset)
