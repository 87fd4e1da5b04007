// The section of QA, and the start of the TPC's part of the page.

const FRAME_DEFINITIONS = [
  ["In a frame", "A findable particle has all its charge within the frame"],
  ["Time", "Against the true time, or that which puts the vertex at z = 0, whichever is nearer"],
  ["dE/dx", "Half the central 68% of pions of 0.35 to 0.75 GeV/c, over their median"],
];

/** Those that the run has something to take of. */
const frameTiles = (qa) =>
  [
    ["time_resolution", 2, " bins", "time resolution"],
    ["dedx_resolution", 1, "%", "dE/dx resolution"],
    ["dedx_separation", 1, " widths", "from pions to electrons"],
    ["cluster_efficiency", 2, "%", "cluster efficiency"],
    ["cluster_fakes", 2, "%", "fake clusters"],
    ["y_resolution", 3, " cm", "clusters' error in y"],
    ["z_resolution", 3, " cm", "clusters' error in z"],
  ]
    .filter(([key]) => qa.out_of[key] > 0)
    .map(([key, digits, unit, label]) => [fixed(qa[key], digits, unit), label]);

const definitionsOf = (qa) => [
  ["Findable", `pT above 0.15 GeV/c at birth, and at least ${qa.findable_clusters} clusters`],
  ["Match", "A track with at least 90% of its clusters from one particle"],
  ["Efficiency", `Findable particles with at least ${qa.found_clusters} clusters on a match`],
  ["Clones", "Surplus matches among all matches of found primaries"],
  ["Fakes", "Tracks that match nothing, among those and the matched particles"],
  [
    "Resolution, pull",
    HAS_FIELD
      ? "The size that 68% of found primaries' errors stay under"
      : "None, as no momentum can be measured without a field",
  ],
  ...(qa.time_errors ? FRAME_DEFINITIONS : []),
  ["Bars", "68% intervals. Entries beyond an axis still count in the overall figures"],
];

function qaSection() {
  const { qa } = report;
  if (!qa?.events) {
    return [
      notice(
        "No event that was reconstructed in this run has usable truth. " +
          "gpureco generate writes events with truth.",
      ),
    ];
  }
  const ofFrames = qa.time_errors ? tiles(frameTiles(qa)) : "";
  const ofClusters = qa.out_of.y_resolution ? clusterPlots(qa) : [];
  if (ofFrames && qa.tracks + qa.out_of.efficiency === 0) {
    return [ofFrames, html("div", { class: "plots" }, ofClusters)];
  }
  const definitions = card(
    "Definitions",
    pairs(definitionsOf(qa)),
    note(
      `From ${counted(qa.tracks, "track")} and ${whole(qa.out_of.efficiency)} findable ` +
        `primaries, in ${whole(qa.events)} of ${counted(report.summary.ok, ofFrames ? "frame" : "event")}.`,
    ),
  );
  definitions.classList.add("wide");
  const ofMomentum = [
    [fixed(qa.pt_resolution, 2, "%"), "pT resolution"],
    [fixed(qa.pull, 2), "pull of q/pT"],
  ];
  return [
    tiles([
      ...["efficiency", "secondaries", "clones", "fakes", "completeness"].map((key) => [
        fixed(qa[key], 2, "%"),
        key,
      ]),
      ...(HAS_FIELD ? ofMomentum : []),
    ]),
    ofFrames,
    html("div", { class: "plots" }, qaPlots(qa), ofClusters, definitions),
    binTable(qa, "by_pt", "pT, GeV/c"),
    binTable(qa, "by_eta", "η"),
  ];
}

const showMode = () => document.body.classList.toggle("picture", location.hash === "#picture");
addEventListener("hashchange", showMode);
showMode();
byId("subtitle").append(`${report.detector} at ${report.bz} T, `);
byId("qa").append(...qaSection());
showDisplay();
