// The event display: two views of one scene, their controls, and the chosen track's parameters.

const PT_COLOURS = { low: 0.1, high: 3 }; // GeV/c
const colourOfPt = (pt) =>
  colourOfHue(
    230 *
      (1 - clamp(Math.log(pt / PT_COLOURS.low) / Math.log(PT_COLOURS.high / PT_COLOURS.low), 0, 1)),
  );
const colourOfCharge = (charge) => colourOfHue(charge > 0 ? 22 : 200);
const swatch = (colour) => html("span", { class: "swatch", style: `background: ${css(colour)}` });

const COLOURINGS = {
  track: { colourOf: (track) => distinctColour(track.index), legend: () => [] },
  pt: {
    colourOf: (track) => colourOfPt(track.pt),
    legend() {
      const { low, high } = PT_COLOURS;
      const stops = [0, 1, 2, 3, 4].map((i) => css(colourOfPt(low * (high / low) ** (i / 4))));
      return [
        low,
        html("i", { style: `background: linear-gradient(90deg, ${stops})` }),
        `${high} GeV/c`,
      ];
    },
  },
  charge: {
    colourOf: (track) => colourOfCharge(track.charge),
    legend: () => [
      html("span", {}, swatch(colourOfCharge(1)), "positive"),
      html("span", {}, swatch(colourOfCharge(-1)), "negative"),
    ],
  },
};

function sceneDetails(scene) {
  const unused = (scene.size - scene.firstUnused) * scene.thinning;
  const isThinned = scene.thinning > 1;
  return [
    html("h3", {}, scene.name),
    pairs([
      ["Clusters", whole(scene.clusters)],
      ["Unused", (isThinned ? "about " : "") + whole(unused)],
      ["Tracks", whole(scene.tracks.length)],
    ]),
    ...(isThinned ? [note(`This file holds 1 in ${scene.thinning} of the event's clusters.`)] : []),
  ];
}

function trackDetails(track, colour) {
  const [x, y, z] = track.at(track.arcToBeam());
  return [
    html("h3", {}, swatch(colour), `Track ${track.index}`),
    pairs([
      ["pT", `${fixed(track.pt, 3)} ± ${fixed(track.sigma * track.pt ** 2, 3, " GeV/c")}`],
      ["p", fixed(track.pt * Math.hypot(1, track.tanDip), 3, " GeV/c")],
      ["Charge", track.charge > 0 ? "+1" : "−1"],
      ["η", fixed(Math.asinh(track.tanDip), 3)],
      ["φ", fixed(track.phi, 3, " rad")],
      ...["x", "y", "z"].map((axis) => [axis, fixed(track[axis], 2, " cm")]),
      ["Clusters", whole(track.clusters)],
      ["χ² / ndf", `${fixed(track.chi2, 1)} / ${track.ndf}`],
      ["DCA to beam", fixed(Math.hypot(x, y), 2, " cm")],
      ["z at DCA", fixed(z, 2, " cm")],
    ]),
    note("At its innermost cluster. The white line is that state's helix, without energy loss."),
  ];
}

function showDisplay() {
  if (report.scenes.length === 0) {
    byId("display").replaceWith(
      notice("No event was reconstructed in this run, so there is none to display."),
    );
    return;
  }
  const state = {};
  const select = (track) => {
    state.selected = track;
    byId("details").replaceChildren(
      ...sceneDetails(state.scene),
      ...(track
        ? trackDetails(track, state.colourOf(track))
        : [note("Click a track for its parameters. Scroll to zoom, and drag to move.")]),
    );
    for (const view of views) view.redraw();
  };
  const views = [
    new View(byId("transverse"), "Along the beam: x right, y up", X, Y, state, select),
    new View(byId("side"), "From the side: z right, y up", Z, Y, state, select),
  ];

  const readControls = () => {
    const colouring = COLOURINGS[byId("colouring").value];
    Object.assign(state, {
      colourOf: colouring.colourOf,
      minPt: byId("min-pt").valueAsNumber,
      showsUnused: byId("unused").checked,
      showsStems: byId("stems").checked,
    });
    byId("legend").replaceChildren(...colouring.legend());
    byId("min-pt-text").textContent = fixed(state.minPt, 2, " GeV/c");
    select(state.selected);
  };
  const loadScene = () => {
    state.scene = new Scene(report.scenes[byId("scene").selectedIndex]);
    state.selected = null;
    readControls();
  };
  byId("scene").append(...report.scenes.map((scene) => html("option", {}, scene.name)));
  if (report.scenes.length < report.summary.ok) {
    byId("scene").after(`${report.scenes.length} of ${whole(report.summary.ok)} are in this file`);
  }
  byId("scene").onchange = loadScene;
  for (const id of ["colouring", "min-pt", "unused", "stems"]) byId(id).oninput = readControls;
  loadScene();
}
