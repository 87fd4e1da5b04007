// dE/dx against momentum, for the tracks of a frame. Both axes are logarithmic.

const DEDX_MARGINS = { top: 38, bottom: 40, left: 46, right: 14 }; // CSS pixels
const DEDX_MOMENTA = { low: 0.08, high: 10, isLogarithmic: true }; // GeV/c
const DEDX_REACH = { low: 0.5, high: 12 }; // Of the median, as the scale is the detector's own.
const DEDX_DOTS = [94, 176, 255];
const FEWEST_FOR_DEDX = 0.4; // Of the clusters of a long track. Shorter ones blur the bands.

/** 1, 2, 5, 10 and so on. */
function logarithmicTicks({ low, high }) {
  const ticks = [];
  for (let tick = roundStep(high); tick >= low; tick = roundStep(0.9 * tick)) ticks.push(tick);
  return ticks.map((tick) => Number(tick.toPrecision(1)));
}

const quantileOf = (values, share) => Float32Array.from(values).sort()[(share * values.length) | 0];

class DedxPlot {
  /** `picker` has `select(track)`. */
  constructor(figure, state, picker) {
    const title = "dE/dx against momentum";
    this.state = state;
    this.canvas = html("canvas", { role: "img", "aria-label": title });
    this.context = this.canvas.getContext("2d", { alpha: false, willReadFrequently: true });
    this.caption = html("figcaption", {}, title);
    figure.append(this.canvas, this.caption);
    this.canvas.onclick = ({ offsetX, offsetY }) => picker.select(this.trackNear(offsetX, offsetY));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /** Fixes the scales by all tracks of the scene, so that a cut moves nothing. */
  measure() {
    const { scene, passing } = this.state;
    const hasBoth = (track) => track.dedx > 0 && track.isMeasured;
    const all = scene.tracks.filter(hasBoth);
    const ofAll = (key, share) => quantileOf(all.map((track) => track[key]), share) ?? 1;
    const fewest = Math.round(FEWEST_FOR_DEDX * ofAll("clusters", 0.9));
    const median = ofAll("dedx", 0.5);
    const { top, bottom, left, right } = DEDX_MARGINS;
    this.up = { low: DEDX_REACH.low * median, high: DEDX_REACH.high * median, isLogarithmic: true };
    this.x = scaleOf(DEDX_MOMENTA, left, this.canvas.clientWidth - right);
    this.y = scaleOf(this.up, this.canvas.clientHeight - bottom, top);
    const isOn = (value, { low, high }) => value >= low && value <= high;
    this.fits = (track) =>
      hasBoth(track) && isOn(track.momentum, DEDX_MOMENTA) && isOn(track.dedx, this.up);
    this.tracks = passing.filter((track) => this.fits(track) && track.clusters >= fewest);
    this.caption.textContent =
      all.length > 0
        ? `dE/dx of ${counted(this.tracks.length, "track")} with ${fewest} clusters or more`
        : "No track has a dE/dx";
  }

  placeOf(track) {
    return [this.x(track.momentum), this.y(track.dedx)];
  }

  trackNear(x, y) {
    let [nearest, reach] = [null, PICK_DISTANCE];
    for (const track of this.tracks) {
      const [atX, atY] = this.placeOf(track);
      const miss = Math.hypot(atX - x, atY - y);
      if (miss < reach) [nearest, reach] = [track, miss];
    }
    return nearest;
  }

  draw() {
    if (!beginPicture(this)) return;
    const { canvas, context } = this;
    this.measure();
    this.drawAxes();
    const image = context.getImageData(0, 0, canvas.width, canvas.height);
    const places = this.tracks.flatMap((track) => this.placeOf(track));
    const sparseness = 60 / Math.sqrt(this.tracks.length);
    paintDots(image, places, clamp(sparseness, 1, 2.5), DEDX_DOTS, clamp(sparseness, 0.3, 0.8));
    context.putImageData(image, 0, 0);
    const { selected } = this.state;
    if (!selected || !this.fits(selected)) return;
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 1.5 });
    context.beginPath();
    context.arc(...this.placeOf(selected), 5, 0, 2 * Math.PI);
    context.stroke();
  }

  drawAxes() {
    const { context, x, y, up } = this;
    const [left, right] = [x(DEDX_MOMENTA.low), x(DEDX_MOMENTA.high)];
    const [top, bottom] = [y(up.high), y(up.low)];
    const fill = (style, ...box) => Object.assign(context, { fillStyle: style }).fillRect(...box);
    const write = (textAlign, ...text) =>
      Object.assign(context, LETTERING, { textAlign }).fillText(...text);
    fill(VOLUME.fillStyle, left, top, right - left, bottom - top);
    for (const tick of logarithmicTicks(DEDX_MOMENTA)) {
      fill(VOLUME.strokeStyle, x(tick), top, 1, bottom - top);
      write("center", tick, x(tick), bottom + 15);
    }
    for (const tick of logarithmicTicks(up)) {
      fill(VOLUME.strokeStyle, left, y(tick), right - left, 1);
      write("right", tick, left - 6, y(tick) + 4);
    }
    write("right", "p, GeV/c", right, bottom + 31);
  }
}
