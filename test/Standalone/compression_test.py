"""The commands compress and decompress."""

import contextlib
import hashlib
import unittest

from binary import ROOT
from frame_files import CLUSTERS, Columns, FramesTest

with contextlib.suppress(ImportError):  # h5py needs it too, and without that the tests skip.
    import numpy as np

CPU = "--calibration frames/calibration.h5 --backend cpu"
ORDER = ("sector", "row", "time", "pad", "sigma_pad", "sigma_time", "q_max", "q_total")

# Never write these again: every later gpureco must restore the same clusters from that file, which
# has two blocks. The digest is of the clusters that were simulated, with `stored_calibration`, by
#   gpureco generate frames --frames --particles 4 --curlers --rate 3 --frame-length 14000
STORED = ROOT / "test/Kernels/format_1.ctf"
STORED_DIGEST = "ef057d72b5dd56dc1112adf12f04cfb2cb597ab740aae63fcdf924920d5b9405"


def digest(columns: Columns) -> str:
    """Of the clusters' values, whatever their order and types."""
    table = np.array([columns[name] for name in ORDER], dtype="<f8")
    return hashlib.sha256(table[:, np.lexsort(table[::-1])].tobytes()).hexdigest()


def stored_calibration() -> Columns:
    """All three parts, so that the fingerprint of each is held too."""
    nodes = np.arange(36 * 152 * 4).reshape(36, 152, 2, 2)
    return {"field_r": [0, 256], "field_z": [-256, 256], "field_br": [[0, 0], [-2**-8, 2**-8]],
            "field_bz": [[0.5, 0.5], [0.5, 0.5]], "correction_pad": [0, 1],
            "correction_drift": [0, 250], "correction_dx": nodes % 2 / 2,
            "correction_dy": nodes % 4 / 8, "correction_dz": nodes % 2 / -4,
            "gain": 1 + np.arange(36 * 14560) % 5 / 32}


class Test(FramesTest):
    def test_every_cluster_and_attribute_comes_back(self) -> None:
        self.generate_frames("-n 2 --particles 20 --rate 50")
        said = self.gpureco(f"compress frames {CPU} -o packed")
        self.assertNotIn("warning", said.stderr)
        self.assertEqual(sorted(self.files("packed")), ["frame1.ctf", "frame2.ctf"])
        self.gpureco(f"decompress packed {CPU} -o restored")
        for name in ("frame1", "frame2"):
            given, attributes = self.load(f"frames/clusters/{name}.clusters.h5")
            restored, kept = self.load(f"restored/{name}.clusters.h5")
            self.assertEqual(digest(restored), digest(given))
            self.assertEqual(kept, attributes)
            self.assertEqual({key: values.dtype for key, values in restored.items()},
                             {key: values.dtype for key, values in given.items()})
            count, size = len(given["row"]), len(self.files("packed")[f"{name}.ctf"])
            self.assertIn(f"{name}.ctf: {count} clusters in {size} bytes", said.stdout)
            self.assertLess(size / count, 5)

    def test_a_stored_file_decodes(self) -> None:
        self.save("frames/calibration.h5", stored_calibration(), {})
        self.gpureco(f"decompress {CPU} -o restored", STORED)
        columns, attributes = self.load("restored/format_1.clusters.h5")
        self.assertEqual(digest(columns), STORED_DIGEST)
        self.assertEqual(attributes, {"time_bin": 0.2, "drift_velocity": 2.58, "drift_length": 250,
                                      "frame_length": 14000})

    def test_opencl_writes_and_reads_the_same_files(self) -> None:
        self.need_module("opencl")
        self.generate_frames()
        for backend in ("cpu", "opencl"):
            self.gpureco(f"compress frames {CPU} --backend {backend} -o {backend}")
            self.gpureco(f"decompress cpu {CPU} --backend {backend} -o {backend}")
        self.assertEqual(sorted(self.files("cpu")), ["frame1.clusters.h5", "frame1.ctf"])
        self.assertTrue(self.files("opencl") == self.files("cpu"))

    def test_own_files_are_kept_or_told_what_is_not(self) -> None:
        self.generate_frames()
        columns, attributes = self.load(CLUSTERS)
        columns = {key: values[::-1].astype(">f8") for key, values in columns.items()}
        columns["time"] += 4e9
        attributes |= {"run": 529691, "period": "LHC22 ä", "temperature": 293.15}
        self.save("own/far.clusters.h5", columns | {"flags": columns["row"]},
                  attributes | {"orbits": [1, 2]})
        self.save("own/none.clusters.h5", {key: [] for key in columns}, attributes)
        self.assertRegex(self.gpureco(f"compress own {CPU} -o packed").stderr,
                         "far.clusters.h5: .* will not have: flags, orbits")
        self.gpureco(f"decompress packed {CPU} -o restored")
        restored, kept = self.load("restored/far.clusters.h5")
        self.assertEqual(digest(restored), digest(columns))
        self.assertEqual(kept, attributes | {"period": "LHC22 ä".encode()})
        self.assertEqual(len(self.load("restored/none.clusters.h5")[0]["row"]), 0)

    def test_a_value_that_would_be_rounded_is_refused(self) -> None:
        self.generate_frames()
        columns, attributes = self.load(CLUSTERS)
        pads = columns["pad"].astype("f8")
        pads[7] += 1e-9  # Less than a float can tell.
        self.save("frames/clusters/bad.clusters.h5", columns | {"pad": pads}, attributes)
        self.assertRegex(self.gpureco(f"compress frames {CPU} -o packed", code=1).stderr,
                         "bad.clusters.h5: cluster 7 has pad = .* no multiple of 1/64")
        self.assertEqual(list(self.files("packed")), ["frame1.ctf"])
        self.assertIn("must be a folder",
                      self.gpureco(f"compress {CLUSTERS} {CPU} -o one.ctf", code=2).stderr)

    def test_a_bad_file_is_named_and_spoils_no_other(self) -> None:
        self.generate_frames()
        self.gpureco(f"compress frames {CPU} -o packed")
        good = self.files("packed")["frame1.ctf"]
        cases = {"cut": (good[:-9], f"is cut: it has {len(good) - 9} of its {len(good)} bytes"),
                 "empty": (b"", "is cut after 0 bytes"),
                 "changed": (good[:-99] + bytes([good[-99] ^ 1]) + good[-98:],
                             "is damaged: block 0 has a wrong checksum"),
                 "later": (good[:8] + b"\2" + good[9:], "has version 2 of the format"),
                 "other": ((self.folder / CLUSTERS).read_bytes(), "is not a .ctf file")}
        for name, (content, _) in cases.items():
            (self.folder / f"packed/{name}.ctf").write_bytes(content)
        said = self.gpureco(f"decompress packed {CPU} -o restored", code=1).stderr
        for name, (_, cause) in cases.items():
            self.assertRegex(said, f"packed/{name}.ctf: .*{cause}")
        self.assertEqual(list(self.files("restored")), ["frame1.clusters.h5"])

    def test_another_calibration_or_detector_is_refused(self) -> None:
        self.save("other.h5", stored_calibration() | {"gain": np.ones(36 * 14560)}, {})
        self.save("right.h5", stored_calibration(), {})
        for options, cause in (
                ("", "made with the calibration [0-9a-f]{16}, but is opened with no calibration"),
                ("--calibration other.h5", "but is opened with the calibration [0-9a-f]{16}"),
                ("--detector alice-run1", "made for the detector alice-run3"),
                ("--calibration right.h5 --set input.max_frame_clusters=99", "limit of 99")):
            self.assertRegex(self.gpureco(f"decompress --backend cpu -o restored {options}", STORED,
                                          code=1).stderr, f"format_1.ctf: .*{cause}")
        self.assertEqual(self.files("restored"), {})

    def test_a_file_of_another_frame_is_not_overwritten(self) -> None:
        self.generate_frames("-n 2 --frame-length 300")
        for _ in range(2):
            self.gpureco(f"compress frames {CPU} -o packed")
            self.gpureco(f"decompress packed {CPU} -o restored")
        for folder, ending, line in (("restored", "clusters.h5", "decompress packed"),
                                     ("packed", "ctf", "compress frames")):
            (self.folder / folder / f"frame2.{ending}").replace(
                self.folder / folder / f"frame1.{ending}")
            other = self.files(folder)[f"frame1.{ending}"]
            self.assertIn(f"will not overwrite {folder}/frame1.{ending}",
                          self.gpureco(f"{line} {CPU} -o {folder}", code=1).stderr)
            self.assertEqual(list(self.files(folder).values()), [other, other])


if __name__ == "__main__":
    unittest.main()
