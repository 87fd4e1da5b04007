"""Time frames: their files, simulation, tracks, QA, display and compression."""

import dataclasses
import gc
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import gpureco
from support import assert_equal_to_file, binary, bits, need_module

pytestmark = pytest.mark.filterwarnings("error")

SMALL = {"particles": 2, "frame_start": 3_000_000}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A frame far from the time 0, with all that the binary makes of it."""
    need_module("hdf5")
    path = tmp_path_factory.mktemp("frames")
    binary("generate frames --frames --particles 2 --set simulation.frame_start=3000000", cwd=path)
    for line in ("run frames -o digits --qa --json digits.json", "compress digits -o packed",
                 "run frames --from clusters -o clusters --qa --json clusters.json"):
        binary(f"{line} --calibration frames/calibration.h5 --backend cpu", cwd=path)
    return path


@pytest.fixture(scope="module")
def calibration():
    return gpureco.simulate_calibration()


@pytest.fixture(scope="module")
def frames(calibration):
    with gpureco.Frames(backend="cpu", calibration=calibration) as opened:
        yield opened


@pytest.fixture(scope="module")
def digits(calibration):
    return gpureco.simulate_frame(calibration=calibration, **SMALL)


@pytest.fixture(scope="module")
def tracks(frames, digits):
    return frames.run(digits)


def content(frame):
    return {name: (column.dtype, column.tobytes()) for name, column in frame.items()}


@pytest.mark.parametrize("of", ["digits", "clusters"])
def test_frames_have_the_bits_and_the_figures_of_the_binary(folder, frames, calibration, of):
    (read,) = gpureco.read_frames(folder / "frames", of=of)
    simulated = gpureco.simulate_frame(calibration=calibration, digits=of == "digits", **SMALL)
    simulated.write("written.h5")
    for frame in simulated, *gpureco.read_frames("written.h5"):
        assert (content(frame), frame.attrs) == (content(read), read.attrs)
    for frame, tracks in zip((read, simulated), frames.map([read, simulated]), strict=True):
        assert_equal_to_file(tracks, folder / of / "frame1.tracks.csv")
        quality = gpureco.qa(tracks)
        assert quality == json.loads((folder / f"{of}.json").read_text())["qa"]
        assert quality["efficiency"] > 80
        assert set(frame.truth["particles"]["time"]) <= set(frame.truth["collisions"]["time"])
        assert np.abs(frame.truth["collisions"]["time"] - 3_000_000).max() < 1000


def test_opencl_gives_the_same_clusters_tracks_and_bytes(folder, digits):
    need_module("opencl")
    frames = gpureco.Frames(backend="opencl", calibration=folder / "frames/calibration.h5")
    tracks = frames.submit(digits).result(500)
    assert tracks.backend == "opencl"
    assert_equal_to_file(tracks, folder / "digits/frame1.tracks.csv")
    (found,) = gpureco.read_frames(folder / "digits")
    assert content(tracks.clusters) == content(found)
    assert frames.compress(found) == (folder / "packed/frame1.ctf").read_bytes()


def test_compression_restores_every_cluster(folder, frames, tracks):
    clusters = tracks.clusters
    packed, plain = frames.compress(tracks), frames.compress(clusters, tracks[:0])
    assert len(packed) < len(plain)
    order = np.lexsort([clusters[name] for name in ("pad", "time", "row", "sector")])
    expected = content({name: column[order] for name, column in clusters.items()})
    for file in packed, bytearray(plain), (folder / "packed/frame1.ctf").read_bytes():
        restored = frames.decompress(file)
        assert content(restored) == expected and clusters.attrs.items() <= restored.attrs.items()
    noted = gpureco.Frame({**clusters, "mine": clusters["row"]}, run=np.int32(7), **clusters.attrs)
    with pytest.warns(gpureco.ReconstructionWarning, match="will not have: mine"):
        assert frames.decompress(frames.compress(noted, tracks)).attrs["run"] == 7


def test_compression_names_what_it_refuses(frames, tracks):
    clusters, packed = tracks.clusters, frames.compress(tracks.clusters, tracks)
    between = gpureco.Frame({**clusters, "pad": clusters["pad"].astype(float) + 1e-12},
                            **clusters.attrs)
    fewer = gpureco.Frame({name: column[:9] for name, column in clusters.items()}, **clusters.attrs)
    other = gpureco.Frames(backend="cpu")
    for call, cause in [(lambda: frames.compress(between, tracks), "no multiple of 1/64"),
                        (lambda: frames.compress(fewer, tracks), "track"),
                        (lambda: frames.decompress(packed[:-9]), "damaged|cut"),
                        (lambda: frames.decompress("frame1.ctf"), "read_bytes"),
                        (lambda: other.decompress(packed), "opened with no calibration")]:
        with pytest.raises(gpureco.InputError, match=cause):
            call()
    other.calibrate(gpureco.simulate_calibration())
    assert len(other.decompress(packed)["row"]) == len(clusters["row"])


def test_a_calibration_is_the_same_in_a_file_and_in_arrays(folder, calibration):
    stored = folder / "frames/calibration.h5"
    assert content(vars(gpureco.read_calibration(stored))) == content(vars(calibration))
    calibration.write("again.h5")
    assert Path("again.h5").read_bytes() == stored.read_bytes()
    gpureco.Calibration(gain=calibration.gain.astype(float)).write("gains.h5")
    assert repr(gpureco.read_calibration("gains.h5")) == "<Calibration of gain>"


def test_changes_hold_for_later_frames(calibration, digits, tracks):
    frames = gpureco.Frames(backend="cpu", calibration=calibration)
    before = frames.submit(digits)
    frames.change(dedx=False)
    without = frames.run(digits)
    assert bits(without) == bits(tracks) and not without["dedx"].any()
    frames.calibrate(dataclasses.replace(calibration, gain=2 * calibration.gain))
    frames.change(tracking=False)
    halved = frames.run(digits)
    assert len(halved) == len(halved["time"]) == 0
    assert halved.clusters["q_total"].sum() == pytest.approx(
        tracks.clusters["q_total"].sum() / 2, rel=0.1)
    assert np.array_equal(before.result()["dedx"], tracks["dedx"]) and tracks["dedx"].any()
    frames.calibrate(None)
    assert frames.run(digits).clusters["q_total"].sum() > 1.8 * halved.clusters["q_total"].sum()
    with pytest.raises(gpureco.SettingsError, match="triggered events"):
        frames.change(refit=True)


def test_results_are_views_that_can_be_selected_and_pickled(calibration, digits, tracks):
    mine = gpureco.Frames(backend="cpu", calibration=calibration).run(digits)
    pad, dedx, late = mine.clusters["pad"], mine["dedx"], mine["time"] > np.median(mine["time"])
    chosen = pickle.loads(pickle.dumps(mine[late]))
    del mine
    gc.collect()
    for array, expected in (pad, tracks.clusters["pad"]), (dedx, tracks["dedx"]):
        assert not (array.flags.owndata or array.flags.writeable)
        assert np.array_equal(array, expected)
    assert np.array_equal(chosen["dedx"], dedx[late]) and 0 < len(chosen) < len(dedx)
    assert content(chosen.clusters) == content(tracks.clusters)


def test_one_track_has_every_column(tracks):
    for name in tracks.keys():
        assert tracks[-1][name] == tracks[name][-1]
    assert [track["time"] for track in tracks] == tracks["time"].tolist()


def test_any_table_with_the_attributes_will_do(folder, frames, digits, tracks):
    h5py = pytest.importorskip("h5py")
    with h5py.File(folder / "frames/digits/frame1.digits.h5") as file:
        assert bits(frames.run(file)) == bits(tracks)
    wide = {name.upper(): column[::-1].astype(float) for name, column in digits.items()}
    assert bits(frames.run(gpureco.Frame(wide | {"note": "text"}, **digits.attrs))) == bits(tracks)
    assert bits(frames.run(tracks.clusters)) == bits(tracks)


@pytest.mark.parametrize("columns, attributes, cause", [
    (lambda d: {"adc": d["adc"][1:]}, {}, "'adc' has the length"),
    (lambda d: {"adc": d["adc"] + 1023}, {}, r"adc\[0\] is"),
    (lambda d: {"adc": d["adc"].astype(str)}, {}, "'adc' holds no numbers"),
    (lambda d: {"pad": d["pad"] * 0 + 200}, {}, "has the pads 0 to"),
    (lambda d: {"time": d["time"] * np.nan}, {}, r"time\[0\] is"),
    (lambda d: {}, {"time_bin": None}, "missing the attribute time_bin"),
    (lambda d: {}, {"drift_velocity": "fast"}, "not a finite number"),
    (lambda d: {}, {"drift_length": 100}, "drift_length is 100")])
def test_a_bad_frame_names_its_cause(frames, digits, columns, attributes, cause):
    frame = gpureco.Frame({**digits, **columns(digits)}, "mine", **digits.attrs | attributes)
    with pytest.raises(gpureco.InputError, match=f"mine: .*{cause}"):
        frames.run(frame)


def test_qa_mixes_neither_kinds_nor_detectors(tracks, tracking, event):
    older = gpureco.Tracking("alice-run1", backend="cpu").run(gpureco.simulate("alice-run1"))
    for other in tracks, older:
        with pytest.raises(gpureco.UsageError, match="either events or frames"):
            gpureco.qa([tracking.run(event), other])


def test_mistakes_with_files_are_told(folder, digits):
    frames = gpureco.Frames(backend="cpu", tracking=False)
    (read,) = gpureco.read_frames(folder / "frames")
    (found,) = gpureco.read_frames(folder / "digits")
    for frame, advice in [(read, "frames/calibration.h5"), (digits, "as for simulate_frame"),
                          (found, "the run that found")]:
        with pytest.warns(gpureco.ReconstructionWarning, match=f"not used.*{advice}"):
            frames.run(frame)
    gpureco.Frames(backend="cpu", tracking=False, calibration="").run(read)
    for call, cause in [(lambda: gpureco.read(folder / "frames"), "read_frames"),
                        (lambda: gpureco.read_frames(os.getcwd()), "holds no NAME.digits.h5"),
                        (lambda: gpureco.read_frames(folder / "frames", max_digits=9)[0], "limit"),
                        (lambda: gpureco.Frames(calibration="none.h5"), "none.h5")]:
        with pytest.raises(gpureco.InputError, match=cause):
            call()
    with pytest.warns(gpureco.ReconstructionWarning, match="own columns.*mine"):
        gpureco.Frame({**found, "mine": found["row"]}, **found.attrs).write("mine.clusters.h5")
