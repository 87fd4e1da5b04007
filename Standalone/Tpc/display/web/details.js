// What the display says of its event and of the chosen track.

const swatch = (colour) => html("span", { class: "swatch", style: `background: ${css(colour)}` });

const binsText = (time, { origin }) => fixed(origin + time, 1);

function frameDetails({ name, clusters, size, firstUnused, timeline }) {
  const { origin, last, lastTime, allTracks, timeBin } = timeline;
  const [shown, all] = [last, lastTime].map((time) => whole(origin + time));
  return html(
    "p",
    {},
    html("b", {}, name),
    `: ${counted(clusters, "cluster")}, `,
    last < lastTime ? "" : `${whole(size - firstUnused)} unused, `,
    `${counted(allTracks, "track")}; a bin is ${timeBin} µs.`,
    last < lastTime ? ` This file holds the frame up to bin ${shown} of ${all}.` : "",
  );
}

function sceneDetails(scene) {
  if (scene.timeline) return frameDetails(scene);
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
    ["p", fixed(track.momentum, 3, " GeV/c")],
    ["Charge", track.charge > 0 ? "+1" : "−1"],
  ];
}

function timingOf({ time, earliest, latest, dedx }, timeline) {
  return [
    ["Collision at bin", binsText(time, timeline)],
    ["Possible", `${binsText(earliest, timeline)} to ${binsText(latest, timeline)}`],
    ["dE/dx", dedx > 0 ? fixed(dedx, 1) : "–"],
  ];
}

function trackDetails(track, colour, timeline) {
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
    ...(timeline ? timingOf(track, timeline) : []),
  ];
  return html(
    "div",
    { class: "track" },
    html("h3", {}, swatch(colour), `Track ${track.index}`),
    values.map(([name, value]) => html("dl", {}, html("dt", {}, name), html("dd", {}, value))),
  );
}
