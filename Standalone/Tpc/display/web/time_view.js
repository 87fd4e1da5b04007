// A frame against time. Up is the radius at z > 0, and down that at z < 0. Between the two, where
// there is no gas, stand the tracks' collision times.

const TIME_MARGINS = { top: 38, bottom: 26, side: 14 }; // CSS pixels
const BAR_WIDTH = 3; // CSS pixels, or else one bin.

/** It zooms and moves in time only. `centre[0]` counts from the middle of the frame. */
class TimeView extends View {
  constructor(figure, state) {
    super(figure, "As read out: radius against time", X, Y, state);
  }

  source() {
    return this.state.scene.timeline;
  }

  showsStems() {
    return false;
  }

  /** CSS pixels per bin. */
  scale() {
    const { first, last } = this.source();
    return (this.zoom * (this.canvas.clientWidth - 2 * TIME_MARGINS.side)) / (last - first);
  }

  middle() {
    return (this.source().first + this.source().last) / 2;
  }

  measure() {
    super.measure();
    const half = (this.frame.height - TIME_MARGINS.top - TIME_MARGINS.bottom) / 2;
    this.frame.left -= this.middle() * this.frame.scale;
    this.frame.top = TIME_MARGINS.top + half;
    this.frame.scaleUp = half / report.geometry.outer;
  }

  reveal(track) {
    const before = this.centre;
    super.reveal(track);
    if (this.centre !== before) this.centre[0] -= this.middle();
  }

  timeAt(x) {
    return (x - this.frame.left) / this.frame.scale;
  }

  /** From its collision to its first cluster. */
  lineOf({ time, begin }) {
    return [[time, 0], this.source().points.subarray(3 * begin, 3 * begin + 2)];
  }

  click(x, y, picker) {
    const { top, scaleUp } = this.frame;
    if (Math.abs(y - top) > report.geometry.inner * scaleUp) return super.click(x, y, picker);
    const time = this.timeAt(x);
    picker.chooseMoment(this.state.moment && this.state.isOfMoment({ time }) ? null : time);
  }

  /** Fills from one time and signed radius to another. */
  fill(from, to, style) {
    const [[left, top], [right, bottom]] = [this.placeOf(from), this.placeOf(to)];
    this.context.fillStyle = style;
    this.context.fillRect(left, top, right - left, bottom - top);
  }

  /** Round times in view, as the frame's files count them. */
  ticks() {
    const { origin } = this.source(),
      { width, scale } = this.frame;
    const room = 130 + 10 * whole(origin).length;
    const step = Math.max(roundStep(room / scale), 1);
    const first = Math.ceil((origin + this.timeAt(0)) / step);
    return Array.from({ length: Math.ceil(width / scale / step) }, (_, i) => (first + i) * step);
  }

  drawDetector() {
    const { inner, outer } = report.geometry,
      { origin, first, start, last } = this.source();
    for (const side of [1, -1]) {
      this.fill([start, side * inner], [last, side * outer], VOLUME.fillStyle);
    }
    const { moment } = this.state;
    if (moment) {
      this.fill([moment.time - moment.span, inner], [moment.time + moment.span, -inner], "#ffffff22");
    }
    this.context.strokeStyle = VOLUME.strokeStyle;
    const upright = (tick) => [outer, -outer].map((radius) => [tick - origin, radius]);
    for (const line of [...this.ticks().map(upright), [first, last].map((time) => [time, 0])]) {
      this.trace(line);
      this.context.stroke();
    }
  }

  drawHelices() {
    this.drawCollisions();
    super.drawHelices();
    const { selected } = this.state;
    if (!selected) return;
    const thickness = 1.5 / this.frame.scaleUp;
    this.fill([selected.earliest, thickness], [selected.latest, -thickness], "#ffffffb0");
  }

  /** A bar's height goes as the root of its count, so that small collisions show beside large. */
  drawCollisions() {
    const width = Math.max(BAR_WIDTH / this.frame.scale, 1);
    const bars = new Map();
    const { scene, minPt } = this.state;
    for (const { time, side } of scene.tracks.filter((track) => track.passes(minPt))) {
      const place = Math.floor(time / width);
      const key = 2 * place + (side > 0);
      if (!bars.has(key)) bars.set(key, { from: place * width, side, count: 0 });
      ++bars.get(key).count;
    }
    const most = [...bars.values()].reduce((high, bar) => Math.max(high, bar.count), 1);
    for (const { from, side, count } of bars.values()) {
      const height = 0.92 * side * report.geometry.inner * Math.sqrt(count / most);
      const colour = colourOfTime(from + width / 2, this.source());
      this.fill([from, 0], [from + 0.8 * width, height], css(colour, 0.95));
    }
  }

  drawRuler() {
    const { context, frame } = this,
      { outer } = report.geometry;
    Object.assign(context, LETTERING, { textAlign: "center" });
    for (const tick of this.ticks()) {
      const [x] = this.placeOf([tick - this.source().origin, 0]);
      const text = whole(tick + 0).replace("-", "−");
      const half = context.measureText(text).width / 2;
      if (x > half && x + half < frame.width - 48) context.fillText(text, x, frame.height - 9);
    }
    context.textAlign = "right";
    context.fillText("bins", frame.width - TIME_MARGINS.side, frame.height - 9);
    context.textAlign = "left";
    context.fillText("z > 0", TIME_MARGINS.side, this.placeOf([0, 0.7 * outer])[1]);
    context.fillText("z < 0", TIME_MARGINS.side, this.placeOf([0, -0.7 * outer])[1] + 8);
  }
}
