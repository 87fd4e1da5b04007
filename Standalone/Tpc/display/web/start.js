// The section of QA, and the start of the TPC's part of the page.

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
  const definitions = card(
    "Definitions",
    pairs(definitionsOf(qa)),
    note(
      `From ${counted(qa.tracks, "track")} and ${whole(qa.out_of.efficiency)} findable ` +
        `primaries, in ${whole(qa.events)} of ${counted(report.summary.ok, "event")}.`,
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
    html("div", { class: "plots" }, qaPlots(qa), definitions),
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
