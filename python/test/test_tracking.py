"""Results, input, settings, files, QA and the display."""

import contextlib
import gc
import json
import os
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import gpureco
from support import (ROOT, analysis_python, assert_equal_to_file, binary, bits, need, need_module,
                     script)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_tracks_have_the_bits_of_the_binary(backend):
    if backend != "cpu":
        need_module(backend)
    binary("generate events -n 2 --particles 10 --detector alice-run1 --bz=-0.5")
    lines = Path("events/event2.csv").read_text().splitlines(True)
    Path("events/event2.csv").write_text("".join([lines[0], "1,2,3,0,0\n", lines[1], *lines[1:]]))
    binary("run events --output tracks --detector alice-run1 --bz=-0.5 --backend cpu")
    tracking = gpureco.Tracking("alice-run1", bz=-0.5, backend=backend)
    with pytest.warns(gpureco.ReconstructionWarning, match="event2: left out 1 stray.*1 exact"):
        results = list(tracking.map(gpureco.read("events")))
    assert [tracks.name for tracks in results] == ["event1", "event2"]
    for tracks in results:
        assert tracks.backend == tracking.device.backend == backend
        assert_equal_to_file(tracks, f"tracks/{tracks.name}.tracks.csv")
    simulated = gpureco.simulate("alice-run1", bz=-0.5, particles=10)
    assert_equal_to_file(tracking.run(simulated), "tracks/event1.tracks.csv")


def test_residuals_and_outer_ends_have_the_bits_of_the_binary(tracking):
    binary("generate events --particles 10")
    binary("run events --refit --output tracks --backend cpu")
    (event,) = gpureco.read("events")
    tracks = gpureco.Tracking(backend="cpu", refit=True).run(event)
    assert_equal_to_file(tracks.outer_ends, "tracks/event1.outer.csv")
    residuals = {name: tracks.residuals()[name] for name in tracks.residuals().dtype.names}
    track = np.repeat(np.arange(len(tracks)), tracks["cluster_count"])
    assert_equal_to_file(residuals | {"track": track, "cluster_id": tracks.all_cluster_ids},
                         "tracks/event1.residuals.csv")
    last = pickle.loads(pickle.dumps(tracks[-2:]))
    assert np.array_equal(last.residuals(1)["row"], event["row"][tracks.cluster_ids(-1)])
    assert last.outer_ends[1] == tracks.outer_ends[-1]
    with pytest.raises(gpureco.UsageError, match="refit=True"):
        tracking.run(event).residuals()


def test_a_cosmic_is_one_track_with_its_setting():
    event = gpureco.simulate(particles=0, cosmics=1)
    tracking = gpureco.Tracking(backend="cpu", cosmics=True)
    assert len(tracking.run(event)) == 1
    tracking.change(cosmics=False)
    assert len(tracking.run(event)) == 2


def test_arrays_are_views_that_outlive_their_makers(event):
    tracking = gpureco.Tracking(backend="cpu")
    tracks = tracking.run(event)
    px, ids = tracks["px"], tracks.cluster_ids(-1)
    expected = px.copy(), ids.copy()
    for array in px, ids:
        assert not array.flags.writeable
        while isinstance(array, (np.ndarray, memoryview)):
            array = array.base if isinstance(array, np.ndarray) else array.obj
        assert type(array).__name__ == "Memory"
    del tracks, array
    for seed in 2, 3, 4:  # They would take the same memory if it were free.
        tracking.run(gpureco.simulate(particles=12, seed=seed))
    del tracking
    gc.collect()
    assert np.array_equal(px, expected[0]) and np.array_equal(ids, expected[1])


def test_tracks_can_be_selected_and_pickled(tracking, event):
    tracks = tracking.run(event)
    positive = np.flatnonzero(tracks["charge"] > 0)
    chosen = pickle.loads(pickle.dumps(tracks[tracks["charge"] > 0]))
    assert 0 < len(chosen) < len(tracks)
    assert bits(chosen)[1] == [bits(tracks)[1][i] for i in positive]
    assert chosen[0]["px"] == dict(tracks)["px"][positive[0]]
    assert np.array_equal(tracks.covariance[:, 1, 3], tracks["cov_tgl_z"])
    with pytest.raises(KeyError, match="no column 'pT', but x, y"):
        tracks["pT"]
    with pytest.raises(gpureco.UsageError, match="selected"):
        gpureco.qa(chosen)
    empty = tracking.run({"x": [], "y": [], "z": []})
    assert len(empty) == 0 and empty["px"].shape == (0,)


def test_every_form_of_a_table_gives_the_same_tracks(tracking, event):
    count = len(event["x"])
    packed = np.zeros(count, [("row", "u1"), ("z", ">f4"), ("y", "f4"), ("x", "f8"),
                              ("sector", "u8"), ("shape", "f4", 3), ("note", "U2")])
    for name in event:
        packed[name] = event[name]
    forms = [packed, packed.view(np.recarray), pickle.loads(pickle.dumps(event)),
             {name: column.tolist() for name, column in event.items()},
             {name: column.astype(np.dtype(float).newbyteorder("<")) for name, column in
              event.items()},
             {name: column.astype(object) for name, column in event.items()},
             {"X [cm]": event["x"], "y_cm": event["y"], "Z": event["z"], 7: "other", "n": [1]},
             {**event, "row": np.ma.masked_equal(event["row"], 5), "event": np.ones(count)},
             tracking.prepare(event)]
    expected = bits(tracking.run(event))
    for form in forms:
        assert bits(tracking.run(form)) == expected


def with_value(column, row, value):
    changed = column.astype(float)
    changed[row] = value
    return changed


@pytest.mark.parametrize("change, cause", [
    (lambda e: {"x": e["x"], "y": e["y"]}, "missing the column 'z'"),
    (lambda e: {**e, "X": e["x"]}, "two columns are named 'x'"),
    (lambda e: {**e, "y": e["y"][1:]}, "'y' has the length"),
    (lambda e: {**e, "y": e["y"].reshape(-1, 1)}, "'y' has the shape"),
    (lambda e: {**e, "y": e["y"].astype(str)}, "'y' holds texts"),
    (lambda e: {**e, "y": e["y"] * 1j}, "'y' holds complex"),
    (lambda e: {**e, "z": with_value(e["z"], 7, np.nan)}, "z of cluster 7 is nan"),
    (lambda e: {**e, "z": with_value(e["z"], 7, 1e300)}, "z of cluster 7 is 1e"),
    (lambda e: {**e, "row": with_value(e["row"], 3, 1.5)}, "row of cluster 3 .* whole"),
    (lambda e: {**e, "row": with_value(e["row"], 3, 155)}, "alice-run1 has it"),
    (lambda e: {**e, "sector": e["sector"].astype(int) + 65536}, "sectors 0 to 35"),
    (lambda e: {name: 10 * e[name] for name in "xyz"}, "millimetres"),
    (lambda e: {**e, "event": np.arange(len(e["x"])) // 500}, "several events"),
    (lambda e: np.zeros((5, 3)), "ndarray have no names"),
    (lambda e: "event.csv", "str have no names")])
def test_bad_input_names_its_cause(tracking, event, change, cause):
    for call in tracking.run, tracking.submit:
        with pytest.raises(gpureco.InputError, match=cause) as raised:
            call(change(event))
    assert isinstance(raised.value, ValueError)
    assert pickle.loads(pickle.dumps(raised.value)).kind == "input"


def test_limits_hold(event):
    with pytest.raises(gpureco.InputError, match="limit of 100"):
        gpureco.Tracking(backend="cpu", max_clusters=100).run(event)
    with pytest.raises(MemoryError, match="memory.limit"):
        gpureco.Tracking(backend="cpu", memory="64K", memory_limit="64K").run(event)


def test_settings_come_from_a_file_a_mapping_and_keywords():
    Path("run.ini").write_text("backend = cpu\nin_flight = 2\noutput.qa = on\ntpc.bz = 0.1\n"
                               "input.detector = alice-run1\n")
    tracking = gpureco.Tracking(config=Path("run.ini"), settings={"tpc.bz": 0.2, "backlog": 5},
                                bz=np.float32(0.25), min_clusters=20.0, debug_poison=True)
    wanted = {"tpc.bz": 0.25, "in_flight": 2, "backlog": 5, "tpc.min_clusters": 20,
              "debug.poison": True, "input.detector": "alice-run1"}
    assert {key: tracking.settings[key] for key in wanted} == wanted
    assert gpureco.settings()["tpc.bz"].default == "0.5"


@pytest.mark.parametrize("options, cause", [
    ({"in_fligth": 2}, "nearest valid key is 'in_flight'"), ({"bz": 50}, "-10 to 10"),
    ({"particles": 5}, "no effect"), ({"output": "tracks"}, "no effect"),
    ({"dedx": False}, "frames.dedx has no effect"), ({"simulation_foo": 1}, "simulation"),
    ({"detector": "alice"}, "alice-run1"), ({"config": "none.ini"}, "none.ini")])
def test_bad_settings_name_their_cause(options, cause):
    with pytest.raises(gpureco.SettingsError, match=cause):
        gpureco.Tracking(backend="cpu", **options)


def test_a_change_holds_for_later_events_and_a_wrong_field_is_told(event):
    tracking = gpureco.Tracking(backend="cpu")
    before = tracking.submit(event)
    for bad, cause in [({"bz": 99}, "-10 to 10"), ({"in_flight": 2}, "cannot change")]:
        with pytest.raises(gpureco.SettingsError, match=cause):
            tracking.change(min_clusters=100, **bad)
    tracking.change(bz=-0.5)
    with pytest.warns(gpureco.ReconstructionWarning, match="bz=0.5, and this run") as caught:
        after = tracking.run(event)
    assert caught[0].filename == __file__
    assert np.array_equal(after["charge"], -before.result()["charge"])
    assert (tracking.settings["tpc.bz"], tracking.settings["tpc.min_clusters"]) == (-0.5, 15)


def test_a_map_tells_of_a_detector_that_is_not_as_described(tracking, event):
    blurred = {**event, "z": event["z"] + np.random.default_rng(1).normal(0, 0.25, len(event["z"]))}
    with pytest.warns(gpureco.ReconstructionWarning, match="chi2/ndf"):
        list(tracking.map([blurred, blurred]))


def test_devices_are_listed_and_can_be_taken():
    (device,) = gpureco.devices(backend="cpu")
    assert gpureco.Tracking(backend=device.backend, device=device.id).device.name == device.name
    with pytest.raises(gpureco.DeviceError) as raised:
        gpureco.Tracking(backend="cpu", gpu_only=True)
    assert raised.value.kind == "no_device"


def test_two_devices_share_a_map():
    need_module("opencl")
    script("""
        ids = [device.id for device in gpureco.devices(backend="opencl", platform="Portable")]
        tracking = gpureco.Tracking(backend="opencl", device=ids)
        assert [status.device.id for status in tracking.devices] == ids and len(ids) == 2
        results = list(tracking.map(40 * [tracking.prepare(gpureco.simulate(particles=50))]))
        assert {tracks.device_id for tracks in results} == set(ids)
        assert len({tracks.array.tobytes() for tracks in results}) == 1
        """, env=os.environ | {"POCL_DEVICES": "pthread pthread"})


def test_a_bad_file_fails_alone(tracking):
    binary("generate events -n 3 --particles 5")
    Path("events/event2.csv").write_text("x,y,z\n1,2,3\n1,two,3\n")
    os.rename(b"events/event3.csv", b"events/\xff.csv")
    events = gpureco.read("events")
    assert len(events) == 3 and events["event1"].truth.keys() == {"labels", "particles"}
    first, bad, last = tracking.map(events, return_exceptions=True)
    assert len(first) > 0 and len(last) > 0 and "event2.csv:3" in str(bad)
    results = tracking.map(events)
    assert bits(next(results)) == bits(first)
    with pytest.raises(gpureco.InputError):
        next(results)


def test_qa_gives_the_figures_of_the_binary(tracking):
    need_module("hdf5")
    binary("generate events.h5 -n 2 --particles 20")
    printed = binary("run events.h5 --qa --json run.json --backend cpu").stdout
    simulated = [gpureco.simulate(particles=20, seed=seed) for seed in (1, 2)]
    for events in gpureco.read("events.h5"), simulated:
        quality = gpureco.qa(tracking.map(events))
        assert quality == json.loads(Path("run.json").read_text())["qa"]
        assert quality["efficiency"] > 90 and "efficiency" in str(quality).lower()
        assert str(quality) in printed
    cut = simulated[0].truth | {"labels": {"particle": np.zeros(3)}}
    with pytest.raises(gpureco.InputError, match="labels"):
        gpureco.qa(tracking.run(gpureco.Event(simulated[0], truth=cut)))
    with pytest.warns(gpureco.ReconstructionWarning, match="no truth"):
        assert gpureco.qa(tracking.run(dict(simulated[0])))["events"] == 0


def test_the_displays_run_in_a_browser(tracking, event, tmp_path):
    need(shutil.which("chromium"), "there is no chromium")
    sys.path.append(str(ROOT / "test/Standalone"))
    from browser import Browser
    name = '</script>"<b>&amp;'
    frame = gpureco.Frame(gpureco.simulate_frame(particles=2, digits=False), name)
    results = tracking.run(gpureco.Event(event, name)), gpureco.Frames(backend="cpu").run(frame)
    with contextlib.closing(Browser(shutil.which("chromium"), tmp_path / "profile")) as browser:
        for tracks in results:
            Path("notebook.html").write_text(tracks._repr_html_())
            browser.open(tmp_path / "notebook.html")
            cell = browser.evaluate("document.querySelector('iframe').srcdoc")
            Path("cell.html").write_text(cell)
            browser.open(tmp_path / "cell.html")
            assert browser.evaluate("document.querySelector('#scene').value") == name
            assert browser.evaluate("document.querySelector('#track').max") == str(len(tracks) - 1)
            assert browser.evaluate("[...document.querySelectorAll('section')]"
                                    ".filter(s => s.offsetHeight).map(s => s.id)") == ["display"]
        assert browser.seen("Runtime.exceptionThrown") == []


def test_tables_of_pandas_and_arrow():
    script("""
        import pandas, pyarrow
        event = gpureco.simulate(particles=5)
        tracking = gpureco.Tracking(backend="cpu")
        expected = tracking.run(event).array.tobytes()
        frame = pandas.DataFrame(dict(event)).assign(note="text", time=pandas.Timestamp(0))
        gaps = frame.convert_dtypes().set_axis(frame.index[::-1])
        gaps.loc[3, "row"] = pandas.NA
        for table in frame, gaps, pyarrow.table(dict(event)), frame.astype({"row": "category"}):
            assert tracking.run(table).array.tobytes() == expected
        assert len(pandas.DataFrame(dict(tracking.run(frame)))) == 5
        """, analysis_python())
