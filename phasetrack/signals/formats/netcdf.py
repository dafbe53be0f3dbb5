"""netCDF's conventions for missing and packed samples, and its classic format. netCDF-4 is HDF5."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasetrack.signals.corrections import Corrections
from phasetrack.signals.formats.detection import damage_reported
from phasetrack.signals.formats.variables import Contents, Variable, table_of
from phasetrack.signals.limits import check_unpacked
from phasetrack.signals.tables.table import Table

# What stands where nothing was written, by type. Bytes have one too, but the conventions say not to assume it.
DEFAULT_FILLS = {
    "i2": -32767,
    "u2": 2**16 - 1,
    "i4": -(2**31) + 1,
    "u4": 2**32 - 1,
    "i8": -(2**63) + 2,
    "u8": 2**64 - 2,
    "f4": 15 * 2.0**119,
    "f8": 15 * 2.0**119,
}


@damage_reported("netCDF")
def read_table(path: Path, corrections: Corrections) -> Table:
    from scipy.io import netcdf_file

    check_unpacked(path.stat().st_size, path)
    contents = Contents()
    with path.open("rb") as stream, netcdf_file(stream, mmap=False) as file:
        contents.add_attributes("", file._attributes)
        for name, variable in file.variables.items():
            contents.add_attributes(f"{name}/", variable._attributes)
            stored = variable.data
            if stored.dtype.kind == "S" and stored.ndim and stored.size:
                contents.add_array(name, np.ascontiguousarray(stored).view(f"S{stored.shape[-1]}"))
            else:
                load = partial(unpacked, stored, default_fill(stored.dtype) | variable._attributes)
                contents.add(Variable(name, stored.shape, stored.dtype, cache(load)))
    return table_of(contents, path, corrections)


def default_fill(dtype: np.dtype[Any]) -> dict[str, Any]:
    """As the attribute that would state it."""
    return {"_FillValue": DEFAULT_FILLS[dtype.str[1:]]} if dtype.str[1:] in DEFAULT_FILLS else {}


def unpacked(stored: NDArray[Any], attributes: Mapping[str, Any]) -> NDArray[Any]:
    """The samples in their stated unit, NaN where missing. Codes and valid ranges apply to the values as stored."""
    if stored.dtype.kind not in "fiu":
        return stored
    given = {key: np.ravel(value) for key, value in attributes.items() if np.asarray(value).dtype.kind in "fiu"}
    if stored.dtype.kind == "i" and "true" in str(attributes.get("_Unsigned")).lower():
        signed, stored = stored.dtype, stored.view(stored.dtype.str.replace("i", "u"))
        given |= {key: a.astype(stored.dtype) for key, a in given.items() if a.dtype.str[1:] == signed.str[1:]}
    missing = np.zeros(stored.shape, bool)
    # A Python number is compared in the array's precision, so a code given as a double matches in single precision.
    with np.errstate(over="ignore"):
        for code in (code for key in ("_FillValue", "missing_value") if key in given for code in given[key].tolist()):
            missing |= stored == code
    gain, offset = (float(given.get(key, [usual])[0]) for key, usual in (("scale_factor", 1), ("add_offset", 0)))
    values = stored if (gain, offset) == (1, 0) else stored.astype(float) * gain + offset
    for key, place, beyond in (
        ("valid_range", 0, np.less),
        ("valid_range", -1, np.greater),
        ("valid_min", 0, np.less),
        ("valid_max", 0, np.greater),
    ):
        if key in given:
            # Against the conventions, some files give the range of packed integers in their unpacked unit.
            is_unpacked = given[key].dtype.kind == "f" and stored.dtype.kind != "f"
            missing |= beyond(values if is_unpacked else stored, given[key][place].item())
    return np.where(missing, np.nan, values) if missing.any() else values
