// The event display: the views of one scene, and their controls.

const PT_COLOURS = { low: 0.1, high: 3 }; // GeV/c
const colourOfPt = (pt) =>
  colourOfHue(
    230 *
      (1 - clamp(Math.log(pt / PT_COLOURS.low) / Math.log(PT_COLOURS.high / PT_COLOURS.low), 0, 1)),
  );
const colourOfCharge = (charge) => colourOfHue(charge > 0 ? 22 : 200);
/** The hues repeat after a drift time, so tracks that mingle differ in colour as in time. */
const colourOfTime = (time, { binLength }) =>
  colourOfHue((((360 * time * binLength) / report.geometry.drift_length) % 360) + 360);
const VERTEX_REACH = 12; // cm. The z of most collisions is within it.
const UNMEASURED = [235, 235, 235];
const legendEntry = (colour, text) => html("span", {}, swatch(colour), text);

/** A colouring by something that only a curved track tells. */
const ifMeasured = (colourOf, legend) => ({
  colourOf: (track) => (track.isMeasured ? colourOf(track) : UNMEASURED),
  legend: (tracks) => [
    ...legend(),
    ...(tracks.every((track) => track.isMeasured) ? [] : [legendEntry(UNMEASURED, "unknown")]),
  ],
});

function ptLegend() {
  const { low, high } = PT_COLOURS;
  const stops = [0, 1, 2, 3, 4].map((i) => css(colourOfPt(low * (high / low) ** (i / 4))));
  const bar = html("i", { style: `background: linear-gradient(90deg, ${stops})` });
  return [low, bar, `${high} GeV/c`];
}

const COLOURINGS = {
  track: { colourOf: (track) => distinctColour(track.index), legend: () => [] },
  time: { colourOf: (track, scene) => colourOfTime(track.time, scene.timeline), legend: () => [] },
  pt: ifMeasured((track) => colourOfPt(track.pt), ptLegend),
  charge: ifMeasured(
    (track) => colourOfCharge(track.charge),
    () => [legendEntry(colourOfCharge(1), "positive"), legendEntry(colourOfCharge(-1), "negative")],
  ),
};

const SAVED_CONTROLS = {
  scene: "selectedIndex",
  colouring: "value",
  "min-pt": "value",
  unused: "checked",
  stems: "checked",
  track: "value",
  moment: "value",
  span: "value",
};

/** All that is shown follows from the controls, by `update`. */
class Display {
  constructor() {
    this.state = {};
    this.views = [
      new View(byId("transverse"), "Along the beam: x right, y up", X, Y, this.state),
      new View(byId("side"), "From the side: z right, y up", Z, Y, this.state),
    ];
    if (HAS_FRAMES) this.views.push(new TimeView(byId("timeline"), this.state));
    if (HAS_FRAMES && HAS_FIELD) this.dedx = new DedxPlot(byId("dedx"), this.state, this);
    for (const view of this.views) {
      steerByPointer(view, this);
      steerByKeyboard(view, this);
    }
    for (const id of ["colouring", "min-pt", "unused", "stems", "moment", "span"]) {
      byId(id).oninput = () => this.update();
    }
    byId("scene").onchange = () => this.select(null);
    byId("track").oninput = () => {
      this.update();
      this.reveal();
    };
    // A browser would restore the controls in silence, so they opt out, and we keep them ourselves.
    byId("display").onchange = () => this.save();
    addEventListener("hashchange", () => this.save());
    for (const [id, value] of Object.entries(history.state ?? {})) {
      byId(id)[SAVED_CONTROLS[id]] = value;
    }
    if (byId("scene").selectedIndex < 0) byId("scene").selectedIndex = 0; // The file was replaced.
    this.update();
  }

  save() {
    const values = Object.entries(SAVED_CONTROLS).map(([id, key]) => [id, byId(id)[key]]);
    history.replaceState(Object.fromEntries(values), "");
  }

  update() {
    const { state } = this;
    const data = report.scenes[byId("scene").selectedIndex];
    if (this.data !== data) [this.data, state.scene] = [data, new Scene(data)];
    const { tracks, timeline } = state.scene;
    const { colourOf, legend } = COLOURINGS[byId("colouring").value] ?? COLOURINGS.track;
    const [time, span] = [byId("moment").valueAsNumber, byId("span").valueAsNumber || 0];
    const moment = timeline && !Number.isNaN(time) && { time: time - timeline.origin, span };
    Object.assign(state, {
      colourOf: (track) => colourOf(track, state.scene),
      moment,
      isOfMoment: (track) => !moment || Math.abs(track.time - moment.time) <= span,
      selected: tracks[byId("track").valueAsNumber],
      minPt: byId("min-pt").valueAsNumber,
      showsUnused: byId("unused").checked,
      showsStems: byId("stems").checked,
    });
    state.passing = tracks.filter((track) => track.passes(state.minPt) && state.isOfMoment(track));
    byId("track").max = tracks.length - 1;
    byId("legend").replaceChildren(...legend(tracks));
    byId("min-pt-text").textContent = fixed(state.minPt, 2, " GeV/c");
    byId("details").replaceChildren(
      sceneDetails(state.scene),
      state.selected ? trackDetails(state.selected, state.colourOf(state.selected), timeline) : "",
    );
    for (const view of this.views) view.redraw();
    this.dedx?.draw();
  }

  /** Only the tracks of this collision time, or with null all. */
  chooseMoment(time) {
    byId("moment").value = time === null ? "" : Math.round(this.state.scene.timeline.origin + time);
    this.select(null);
  }

  select(track) {
    byId("track").value = track?.index ?? "";
    this.update();
    this.save();
    if (track) byId("details").scrollIntoView({ block: "nearest" });
  }

  /** To the next (1) or previous (-1) track that passes the cut. */
  step(by) {
    const { selected } = this.state;
    const passing = [...this.state.passing];
    if (by < 0) passing.reverse();
    this.select(passing.find((track) => by * (track.index - selected?.index) > 0) ?? passing[0]);
    this.reveal();
  }

  reveal() {
    if (this.state.selected) for (const view of this.views) view.reveal(this.state.selected);
  }
}

function showDisplay() {
  if (report.scenes.length === 0) {
    byId("display").replaceWith(
      notice("No event was reconstructed in this run, so there is none to display."),
    );
    return;
  }
  byId("scene").append(...report.scenes.map((scene) => html("option", {}, scene.name)));
  if (report.scenes.length < report.summary.ok) {
    byId("scene").after(`${report.scenes.length} of ${whole(report.summary.ok)} are in this file`);
  }
  const unfit = [!HAS_FIELD && ".needs-field", !HAS_FRAMES && ".of-frames"].filter(Boolean);
  for (const element of unfit.flatMap((kind) => [...document.querySelectorAll(kind)])) {
    if (element.tagName === "OPTION") element.remove();
    element.hidden = true;
  }
  byId("colours").hidden = byId("colouring").length === 1;
  if (HAS_FRAMES) {
    byId("display").classList.add("frames");
    byId("scene-kind").textContent = "Frame";
    byId("colouring").value = "time";
    byId("span").value = Math.round(VERTEX_REACH / report.scenes[0].timeline.bin_length);
  }
  new Display();
}
