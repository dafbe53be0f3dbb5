"""NPY, NPZ, MAT, HDF5, NWB and netCDF files."""

import h5py
import numpy as np
import pytest
from scipy.io import netcdf_file, savemat

from phasetrack import InputError, read
from phasetrack.signals import limits

MATRIX = np.random.default_rng(0).normal(size=(3, 400))
TIME = np.arange(400) / 200


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, compression="gzip" if np.ndim(array) else None)


SAVERS = {
    "a.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "v4.mat": lambda path, arrays: savemat(path, arrays, format="4"),
    "v7.mat": lambda path, arrays: savemat(path, arrays, do_compression=True),
    "a.h5": save_hdf5,
}


@pytest.fixture(params=SAVERS)
def read_arrays(request, tmp_path):
    def save_and_read(arrays, **corrections):
        SAVERS[request.param](tmp_path / request.param, arrays)
        return read(tmp_path / request.param, **corrections)

    return save_and_read


def values(recording):
    return np.array([channel.data for channel in recording])


@pytest.mark.parametrize("timing", [{"fs": 200}, {"Fs": 200.0}, {"dt": 0.005}, {"t": TIME}, {"time_ms": TIME * 1000}])
@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.T], ids=["rows", "columns"])
def test_the_largest_array_is_read_at_the_rate_beside_it(read_arrays, matrix, timing):
    recording = read_arrays({"events": np.array([5.0, 9, 2]), "eeg": matrix, "gain": 4.0, **timing})
    assert (recording.names, recording[0].fs) == (["0", "1", "2"], 200)
    np.testing.assert_array_equal(values(recording), MATRIX)


def test_vectors_of_one_length_are_channels(read_arrays):
    recording = read_arrays({"a": MATRIX[0], "b": MATRIX[1], "t": TIME})
    assert (recording.names, recording[0].fs) == (["a", "b"], 200)


def test_the_variable_and_orientation_can_be_corrected(read_arrays):
    arrays = {"big": MATRIX, "small": MATRIX[:, :40]}
    assert set(read_arrays(arrays).choices.variables) == {"big", "small"}
    recording = read_arrays(arrays, variable="small", orientation="columns")
    np.testing.assert_array_equal(values(recording), MATRIX[:, :40].T)
    assert recording[0].fs is None
    with pytest.raises(InputError, match="no array 'other'"):
        read_arrays(arrays, variable="other")


@pytest.mark.parametrize("name", ["a.npz", "v7.mat", "a.h5"])
def test_a_small_file_that_expands_hugely_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 10**6)
    zeros = np.zeros(10**6)
    SAVERS[name](tmp_path / name, {"x": {"nested": zeros} if name == "v7.mat" else zeros})
    with pytest.raises(InputError, match="unpacks to over"):
        read(tmp_path / name)


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "i2", "u1", "f2"])
def test_npy_holds_no_rate(tmp_path, dtype):
    array = np.abs(40 * MATRIX).astype(dtype)
    np.save(tmp_path / "a.npy", array)
    recording = read(tmp_path / "a.npy")
    assert recording[0].fs is None
    np.testing.assert_array_equal(values(recording), array)


def test_npy_with_a_first_column_of_times_or_named_fields(tmp_path):
    np.save(tmp_path / "a.npy", np.column_stack([TIME, MATRIX[0]]))
    np.save(tmp_path / "b.npy", np.rec.fromarrays([MATRIX[0], TIME], names="volts,time"))
    for name, channel in (("a.npy", "1"), ("b.npy", "volts")):
        assert [(c.name, c.fs) for c in read(tmp_path / name)] == [(channel, 200)]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([Trap()]))
    with pytest.raises(InputError, match="pickled"):
        read(tmp_path / "a.npy")
    np.savez(tmp_path / "a.npz", info=np.array([Trap()]), x=MATRIX[0])
    assert read(tmp_path / "a.npz").names == ["x"]


def test_a_stack_of_trials_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((4, 5, 600)))
    with pytest.raises(InputError, match=r"shape \(4, 5, 600\); save one trial"):
        read(tmp_path / "a.npy")


def cells(*items):
    array = np.empty(len(items), object)
    array[:] = items
    return array


def test_matlab_structures_give_their_labels_and_rate(tmp_path):
    trials = {"trial": cells(MATRIX, MATRIX[:, :50].ravel()), "label": cells("Fz", "Cz", "Pz"), "fsample": 500.0}
    savemat(tmp_path / "a.mat", {"data": trials})
    recording = read(tmp_path / "a.mat")
    assert (recording.names, recording[0].fs, recording.choices.variable) == (["Fz", "Cz", "Pz"], 500, "data.trial{1}")


def test_matlab_7_3_is_turned_back_and_its_text_decoded(tmp_path):
    def put(name, array, kind):
        file[name] = array
        file[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return file[name].ref

    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        put("s/data", MATRIX.T, "double")
        put("s/srate", [[128.0]], "double")
        put("s/comment", np.full((5000, 1), 65, "u2"), "char")
        labels = [put(f"#refs#/{n}", np.array([[ord(n)], [ord("z")]], "u2"), "char") for n in "FCP"]
        put("s/labels", np.array([labels], h5py.ref_dtype), "cell")
    with (tmp_path / "a.mat").open("r+b") as header:
        header.write(b"MATLAB 7.3 MAT-file")
    recording = read(tmp_path / "a.mat")
    assert (recording.names, recording[0].fs, recording.choices.orientation) == (["Fz", "Cz", "Pz"], 128, "rows")


def test_each_hdf5_group_has_its_own_rate_and_unit(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["ecg/data"], file["breath/data"], file["other/data"] = MATRIX[0], MATRIX[1, :100], MATRIX[2, :50]
        file["ecg/data"].attrs.update(sampling_rate=250, unit="mV")
        file["ecg"].attrs["fs"], file["breath"].attrs["fs"] = 1, 25
    assert [(c.unit, c.fs) for c in read(tmp_path / "a.h5")] == [("mV", 250)]
    assert [(c.unit, c.fs) for c in read(tmp_path / "a.h5", variable="/breath/data")] == [("", 25)]
    assert read(tmp_path / "a.h5", variable="other/data")[0].fs is None


def test_hdf5_never_reads_another_file(tmp_path):
    save_hdf5(tmp_path / "private.h5", {"x": MATRIX[0]})
    MATRIX.tofile(tmp_path / "private.bin")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["link"] = h5py.ExternalLink(str(tmp_path / "private.h5"), "x")
        file["soft"] = h5py.SoftLink("/link")
        file.create_dataset("raw", (400,), "f8", external=[(str(tmp_path / "private.bin"), 0, 3200)])
        layout = h5py.VirtualLayout((400,), "f8")
        layout[:] = h5py.VirtualSource(str(tmp_path / "private.h5"), "x", (400,))
        file.create_virtual_dataset("virtual", layout)
    with pytest.raises(InputError, match="no array of numbers"):
        read(tmp_path / "a.h5")


def test_packed_integers_are_calibrated_and_their_fill_value_is_missing(tmp_path):
    with h5py.File(tmp_path / "sea.nc", "w") as file:
        file.create_dataset("time", data=np.arange(40) / 4).attrs["units"] = "days since 2000-01-01"
        packed = file.create_dataset("sst", data=np.where(np.arange(40) == 5, -32767, np.arange(40) % 7).astype("i2"))
        packed.attrs.update({"_FillValue": np.int16(-32767), "scale_factor": 0.5, "add_offset": 20.0})
    recording = read(tmp_path / "sea.nc")
    assert (recording.names, recording[0].fs, recording.time_unit) == (["sst"], 4, "day")
    np.testing.assert_array_equal(recording[0].data[3:7], [21.5, 22, np.nan, 23])


def test_the_unit_of_a_step_is_not_that_of_the_signal(tmp_path):
    savemat(tmp_path / "acq.mat", {"data": np.arange(40.0) % 7, "isi": 5.0, "isi_units": "ms", "units": "mV"})
    (channel,) = read(tmp_path / "acq.mat")
    assert (channel.fs, channel.unit) == (200, "mV")


def test_a_specific_name_for_the_rate_overrules_a_vague_one(read_arrays):
    assert read_arrays({"gs": MATRIX[0], "sr": 48828, "rate": 25})[0].fs == 48828
    assert read_arrays({"gs": MATRIX[0], "rate": 25})[0].fs == 25
    assert read_arrays({"gs": MATRIX[0], "sr": 48828, "fs": 25})[0].fs is None


@pytest.mark.parametrize("other", [np.zeros((3, 400)), np.zeros((3, 900)), np.tile(np.arange(400) // 100, (3, 1))])
def test_the_signal_is_read_before_zeros_or_codes_that_are_as_large(read_arrays, other):
    recording = read_arrays({"a": other, "b": MATRIX})
    np.testing.assert_array_equal(values(recording), MATRIX)
    assert recording.notes == ("b is read. To read a instead, choose it as the variable.",)


def test_a_signal_takes_neither_the_rate_nor_the_times_of_another(tmp_path):
    arrays = {"a/ecg": MATRIX[0], "a/t": TIME, "b/breath": MATRIX[1], "c/pulse": MATRIX[2], "c/about/fs": 50}
    save_hdf5(tmp_path / "a.h5", arrays)
    rates = [read(tmp_path / "a.h5", variable=name)[0].fs for name in ("a/ecg", "b/breath", "c/pulse")]
    assert rates == [200, None, 50]


def test_a_rate_in_a_group_of_settings_is_used(tmp_path):
    save_hdf5(tmp_path / "a.h5", {"data/x": MATRIX, "header/fs": 200, "header/gains": [1.0, 2.0, 4.0]})
    assert read(tmp_path / "a.h5")[0].fs == 200


def test_vectors_that_state_different_rates_are_not_channels_of_one_recording(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name, series, fs in zip("abc", MATRIX, (100, 25, 100), strict=True):
            file.create_dataset(name, data=series).attrs["fs"] = fs
    assert [(c.name, c.fs) for c in read(tmp_path / "a.h5")] == [("a", 100), ("c", 100)]


def test_each_nwb_series_has_its_own_timing_and_scale(tmp_path):
    counts = (100 * MATRIX.T).astype("i2")
    with h5py.File(tmp_path / "a.nwb", "w") as file:
        for name, data in {"lfp": counts, "wide": counts[:8].T, "speed": MATRIX[0], "shared": MATRIX[1]}.items():
            file.create_dataset(f"acquisition/{name}/data", data=data).attrs.update(unit="volts", conversion=1.0)
        file["acquisition/lfp/data"].attrs.update(conversion=0.5, offset=-3.0)
        file["acquisition/lfp/channel_conversion"] = [1.0, 2.0, 4.0]
        for name, rate in {"lfp": 1000.0, "wide": 30.0}.items():
            file.create_dataset(f"acquisition/{name}/starting_time", data=0.0).attrs.update(rate=rate, unit="seconds")
        file["acquisition/speed/timestamps"] = 2 * np.arange(400) + 20 * (np.arange(400) >= 100)
        file["acquisition/shared/timestamps"] = h5py.SoftLink("/acquisition/speed/timestamps")
        file["units/spike_times"] = np.sort(np.tile(TIME, 10))
    recording = read(tmp_path / "a.nwb")
    assert [(c.fs, c.unit) for c in recording] == [(1000, "volts")] * 3
    np.testing.assert_array_equal(values(recording).T, counts * [0.5, 1, 2] - 3)
    assert [(c.fs, c.size) for c in read(tmp_path / "a.nwb", variable="acquisition/wide/data")] == [(30, 3)] * 8
    for name in ("speed", "shared"):
        recording = read(tmp_path / "a.nwb", variable=f"acquisition/{name}/data")
        assert (recording[0].fs, recording.gaps) == (0.5, ((100, 110),))


def save_netcdf_4(path, stored, attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("valid_at", data=np.arange(len(stored)) / 4).attrs["units"] = "days since 2000-01-01"
        file["valid_at"].make_scale()
        file["valid_at"].attrs["bounds"] = "edges"
        file["edges"] = np.arange(2.0 * len(stored)).reshape(-1, 2) ** 2
        file.create_dataset("sst", data=stored).attrs.update(attributes)
        file["sst"].dims[0].attach_scale(file["valid_at"])


def save_netcdf_3(path, stored, attributes):
    with netcdf_file(path, "w") as file:
        file.createDimension("time", None)
        time, sst = file.createVariable("time", "d", ("time",)), file.createVariable("sst", stored.dtype, ("time",))
        time[:], time.units, sst[:] = np.arange(len(stored)) / 4, "days since 2000-01-01", stored
        for key, value in attributes.items():
            setattr(sst, key, value)


@pytest.mark.parametrize("save", [save_netcdf_3, save_netcdf_4])
@pytest.mark.parametrize(
    ("dtype", "stored", "attributes", "expected"),
    [
        ("f4", [1, 9.969209968386869e36], {}, [1, np.nan]),
        ("f8", [1, 9.969209968386869e36], {}, [1, np.nan]),
        ("i2", [1, -32767], {}, [1, np.nan]),
        ("i1", [1, -127], {}, [1, -127]),
        ("i2", [-32767, 9], {"_FillValue": np.int16(9)}, [-32767, np.nan]),
        ("f4", [1, -99.9], {"missing_value": np.float64(-99.9)}, [1, np.nan]),
        ("i4", [-8, -9], {"missing_value": np.array([-8, -9], "i4")}, [np.nan, np.nan]),
        ("i2", [1, 2], {"add_offset": 20.0}, [21, 22]),
        ("i2", [1, 30_000], {"scale_factor": np.int16(2)}, [2, 60_000]),
        ("i2", [4, 99], {"scale_factor": 0.5, "valid_range": np.array([0, 50], "i2")}, [2, np.nan]),
        ("i1", [-2, -1], {"_Unsigned": "true", "_FillValue": np.int8(-1)}, [254, np.nan]),
    ],
)
def test_netcdf_conventions(tmp_path, save, dtype, stored, attributes, expected):
    save(tmp_path / "a.nc", np.array([3, *stored, *np.arange(30) ** 2 % 7], dtype), attributes)
    recording = read(tmp_path / "a.nc")
    assert (recording.names, recording[0].fs, recording.time_unit) == (["sst"], 4, "day")
    np.testing.assert_array_equal(recording[0].data[1:3], expected)


def test_a_netcdf_variable_that_was_not_written_to_the_end_keeps_its_times(tmp_path):
    with h5py.File(tmp_path / "a.nc", "w") as file:
        file.create_dataset("time", data=TIME, maxshape=(None,)).make_scale()
        file.create_dataset("x", data=MATRIX[0, :300], maxshape=(None,)).dims[0].attach_scale(file["time"])
        file.create_dataset("n", (900,), "f4").make_scale("This is a netCDF dimension but not a netCDF variable.")
    recording = read(tmp_path / "a.nc")
    assert (recording.names, recording[0].fs, recording.choices.variables) == (["x"], 200, ())
    np.testing.assert_array_equal(recording[0].data, [*MATRIX[0, :300], *[np.nan] * 100])
