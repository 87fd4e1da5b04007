"""Propagation, calibration, and the example."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest

import gpureco
from support import (ALICE, ROOT, analysis_python, assert_equal_to_file, binary, need, need_module,
                     run)

pytestmark = pytest.mark.filterwarnings("error")


def positions(tracks):
    return np.array([tracks["x"], tracks["y"], tracks["z"]]).T


@pytest.fixture
def tracks(tracking):
    return tracking.run(gpureco.simulate(particles=12, min_pt=0.5, secondaries=0, vertex_spread=0))


def test_tracks_reach_their_targets(tracking, tracks):
    propagator = tracking.propagator()
    radii = np.linspace(20, 200, len(tracks))
    moved = propagator.to_radius(tracks, radii)
    assert np.allclose(np.hypot(moved["x"], moved["y"]), radii, atol=1e-3)
    assert np.array_equal(moved.cluster_ids(3), tracks.cluster_ids(3))
    back = propagator.to_point(moved, positions(tracks))
    assert np.allclose(positions(back), positions(tracks), atol=1e-2)
    on_plane = propagator.to_plane(moved, positions(tracks), positions(tracks) * [1, 1, 0])
    assert np.allclose(positions(on_plane), positions(tracks), atol=1e-2)
    at_beam = propagator.to_beam_line(tracks)
    assert np.median(np.linalg.norm(positions(at_beam), axis=1)) < 1
    assert np.all(at_beam["cov_y_y"] > tracks["cov_y_y"])
    wrong_field = gpureco.Propagator(bz=-0.5).to_beam_line(tracks)
    assert np.median(np.linalg.norm(positions(wrong_field), axis=1)) > 3


def test_a_track_that_does_not_arrive_stays_nan(tracking, tracks):
    propagator = tracking.propagator(max_arc=50)
    moved = propagator.to_radius(tracks[:2], [100, 200])
    assert np.isnan(moved["px"]).tolist() == [False, True]
    assert np.isnan(propagator.to_radius(moved, 110)["px"]).tolist() == [False, True]
    assert np.isnan(propagator.to_radius(tracks[:1], 100, direction="backward")["x"]).all()
    assert np.isnan(propagator.closest_approach(moved[1:], moved[:1]).distance).all()
    assert propagator.closest_approach(moved[:0], moved[:0]).vertex.shape == (0, 3)


@pytest.mark.parametrize("call, cause", [
    (lambda p, t: p.to_radius(t, [1, 2]), "shape"), (lambda p, t: p.to_radius(t, -1), "radius"),
    (lambda p, t: p.to_point(t, (0, 0)), "shape"),
    (lambda p, t: p.to_beam_line(t, mass=-1), "mass"),
    (lambda p, t: p.to_beam_line(t, direction="in"), "backward"),
    (lambda p, t: p.closest_approach(t, t[1:]), "equally many")])
def test_a_bad_target_names_its_cause(tracking, tracks, call, cause):
    with pytest.raises(gpureco.InputError, match=cause):
        call(tracking.propagator(), tracks)


def test_a_field_map_bends_as_its_field_does(tracks):
    uniform = gpureco.Calibration(field_r=np.linspace(0, 300, 3), field_z=np.linspace(-300, 300, 4),
                                  field_br=np.zeros((3, 4)), field_bz=np.full((3, 4), 0.25))
    tracking = gpureco.Tracking(backend="cpu", calibration=uniform)
    as_given = tracking.propagator()
    tracking.change(bz=0.5)
    for bz, propagator in [(0.25, gpureco.Propagator(calibration=uniform)), (0.25, as_given),
                           (0.5, tracking.propagator())]:
        plain = gpureco.Propagator(bz=bz).to_radius(tracks, 200)
        mapped = propagator.to_radius(tracks, 200)
        assert np.allclose(positions(mapped), positions(plain), atol=0.01)
    with pytest.raises(gpureco.SettingsError, match="0.25 T at the origin"):
        gpureco.Propagator(bz=0.5, calibration=uniform)


def test_events_take_a_calibration_as_in_the_binary():
    need_module("hdf5")
    calibration = gpureco.simulate_calibration(bz=-0.4)
    calibration.write("calibration.h5")
    binary("run --simulate 1 --particles 10 --calibration calibration.h5 -o tracks --backend cpu")
    event = gpureco.simulate(particles=10, calibration=calibration)
    tracking = gpureco.Tracking(backend="cpu")
    tracking.calibrate("calibration.h5")
    assert tracking.settings["tpc.bz"] == pytest.approx(-0.4)
    assert_equal_to_file(tracking.run(event), "tracks/event1.tracks.csv")


def test_a_bad_calibration_names_its_cause():
    made = gpureco.simulate_calibration(dead_pads=0.1)
    assert made.correction_dx.shape[:2] == (36, 152) and 0.08 < np.mean(made.gain == 0) < 0.12
    for change, cause in [({"gain": made.gain.T}, "gain has the shape"),
                          ({"gain": -made.gain}, "gain"), ({"gain": ["one"]}, "no numbers"),
                          ({"field_z": None}, "missing 'field_z'"),
                          ({"field_r": made.field_r**2}, "evenly spaced"),
                          ({"field_bz": made.field_bz * np.nan}, "field")]:
        with pytest.raises(gpureco.InputError, match=cause):
            gpureco.Propagator(calibration=dataclasses.replace(made, **change))
    with pytest.raises(gpureco.InputError, match="of the detector alice-run1"):
        gpureco.Propagator("alice-run1", calibration=made)


def candidates(*arguments):
    printed = run(analysis_python(), ROOT / "examples/k0s.py", *arguments).stdout
    assert Path("k0s.png").read_bytes().startswith(b"\x89PNG")
    return [(name, float(mass)) for name, mass in re.findall(r"(\w+): (\S+) MeV", printed)]


def test_the_example_finds_the_k0s_that_alice_found():
    need(ALICE.exists(), f"{ALICE} is absent")
    found = candidates(ALICE / "AliVSD_three_events.root")
    assert any(name == "Event0171" and abs(mass - 492) < 10 for name, mass in found)
    assert len(found) < 15


def test_the_example_shows_the_peak_of_simulated_decays():
    masses = np.array([mass for _, mass in candidates("--simulate", "40")])
    peak = masses[abs(masses - 497.6) < 20]
    assert len(peak) > 30 and len(peak) > len(masses) / 2
    assert np.median(peak) == pytest.approx(497.6, abs=2.5)
