#!/usr/bin/env python3
"""From ALICE's open clusters to K0s candidates, and a plot of their invariant mass.

    examples/k0s.py AliVSD_example.root      # needs gpureco, uproot and matplotlib
    examples/k0s.py --simulate 200
"""

import argparse
from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
import numpy.typing as npt
import uproot

import gpureco

DETECTOR, BZ = "alice-run1", -0.5
PION_MASS, K0S_MASS = 0.13957, 0.497611  # GeV/c^2
TPC = 1  # The file's number for this detector.


def events_in(path: str) -> Iterator[gpureco.Event]:
    with uproot.open(path) as file:
        for name in file.keys(recursive=False, cycle=False):
            tree = file[f"{name}/Clusters"]
            in_tpc = tree["C/fDetId"].array(library="np") == TPC
            yield gpureco.Event({axis: tree[f"C/fV/fV.f{axis.upper()}"].array(library="np")[in_tpc]
                                 for axis in "xyz"}, name)


def momenta(tracks: gpureco.Tracks) -> npt.NDArray[np.float64]:
    return np.array([tracks["px"], tracks["py"], tracks["pz"]], np.float64).T


def masses_of_v0s(tracks: gpureco.Tracks, propagator: gpureco.Propagator) -> list[float]:
    """Of two pions that miss the beam line, meet away from it, and together point back to it."""
    at_beam = propagator.to_beam_line(tracks)
    misses = np.hypot(at_beam["x"], at_beam["y"]) > 0.5
    tracks = tracks[misses & (tracks["cluster_count"] >= 70)]
    first, second = np.nonzero(np.outer(tracks["charge"] > 0, tracks["charge"] < 0))
    v0 = propagator.closest_approach(tracks[first], tracks[second], direction="backward")

    plus, minus = momenta(v0.first), momenta(v0.second)
    flight, total = v0.vertex[:, :2], plus + minus
    radius = np.linalg.norm(flight, axis=1)
    pointing = np.sum(flight * total[:, :2], axis=1) / radius / np.hypot(total[:, 0], total[:, 1])
    energy = sum(np.hypot(np.linalg.norm(p, axis=1), PION_MASS) for p in (plus, minus))
    mass = np.sqrt(energy**2 - np.sum(total**2, axis=1))
    return list(mass[(v0.chi2 < 9) & (radius > 1) & (pointing > 0.99)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", metavar="FILE.root")
    source.add_argument("--simulate", type=int, metavar="EVENTS")
    parser.add_argument("--output", default="k0s.png")
    arguments = parser.parse_args()
    events = events_in(arguments.file) if arguments.file else (
        gpureco.simulate(DETECTOR, bz=BZ, seed=seed, particles=5, decays=5)
        for seed in range(arguments.simulate))

    masses = []
    with gpureco.Tracking(DETECTOR, bz=BZ) as tracking:
        propagator = tracking.propagator()
        for tracks in tracking.map(events):
            for mass in masses_of_v0s(tracks, propagator):
                print(f"{tracks.name}: {1000 * mass:.1f} MeV")
                masses.append(1000 * mass)

    plt.hist(masses, bins=100, range=(300, 700))
    plt.axvline(1000 * K0S_MASS, color="black", linestyle=":", label="$K^0_S$")
    plt.xlabel(r"Invariant mass of $\pi^+\pi^-$, MeV/$c^2$")
    plt.ylabel("Candidates in 4 MeV/$c^2$")
    plt.legend()
    plt.savefig(arguments.output)


if __name__ == "__main__":
    main()
