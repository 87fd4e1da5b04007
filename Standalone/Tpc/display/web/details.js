// What the display says of its event and of the chosen track.

const swatch = (colour) => html("span", { class: "swatch", style: `background: ${css(colour)}` });

function sceneDetails(scene) {
  const unused = (scene.size - scene.firstUnused) * scene.thinning;
  const isThinned = scene.thinning > 1;
  return html(
    "p",
    {},
    html("b", {}, scene.name),
    `: ${counted(scene.clusters, "cluster")}, ${isThinned ? "about " : ""}${whole(unused)} ` +
      `unused, ${counted(scene.tracks.length, "track")}.`,
    isThinned ? ` This file holds 1 in ${scene.thinning} of the event's clusters.` : "",
  );
}

function momentumOf(track) {
  if (!track.isMeasured) {
    return [["pT and charge", HAS_FIELD ? "too straight to tell" : "unknown: no field"]];
  }
  return [
    ["pT", `${fixed(track.pt, 3)} ± ${fixed(track.sigma * track.pt ** 2, 3, " GeV/c")}`],
    ["p", fixed(track.pt * Math.hypot(1, track.tanDip), 3, " GeV/c")],
    ["Charge", track.charge > 0 ? "+1" : "−1"],
  ];
}

function trackDetails(track, colour) {
  const [x, y, z] = track.at(track.arcToBeam());
  const values = [
    ...momentumOf(track),
    ["η", fixed(Math.asinh(track.tanDip), 3)],
    ["φ", fixed(track.phi, 3, " rad")],
    ...["x", "y", "z"].map((axis) => [axis, fixed(track[axis], 2, " cm")]),
    ["Clusters", whole(track.clusters)],
    ["χ² / ndf", `${fixed(track.chi2, 1)} / ${track.ndf}`],
    ["DCA to beam", fixed(Math.hypot(x, y), 2, " cm")],
    ["z at DCA", fixed(z, 2, " cm")],
  ];
  return html(
    "div",
    { class: "track" },
    html("h3", {}, swatch(colour), `Track ${track.index}`),
    values.map(([name, value]) => html("dl", {}, html("dt", {}, name), html("dd", {}, value))),
  );
}
