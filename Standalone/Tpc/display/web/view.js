// One projection of a scene on a canvas.

const MOST_DRAWN = 100000; // Clusters in one frame.
const MOST_STEMS = 500;
const PICK_DISTANCE = 12; // CSS pixels
const MAX_ZOOM = 300;
const GREY = [126, 134, 150];
const VOLUME = { fillStyle: "#0f1628", strokeStyle: "#26324f" };
const LETTERING = { fillStyle: "#aab4ca", font: "11px system-ui, sans-serif" };
const [X, Y, Z] = [0, 1, 2];

/**
 * Blends round dots into an image's pixels, because canvas paths are far too slow for so many.
 * `places` holds x and y in turn, in CSS pixels.
 */
function paintDots(image, places, radius, [red, green, blue], opacity) {
  const { width, height } = image,
    bytes = new Uint8Array(image.data.buffer);
  const ratio = devicePixelRatio,
    reach = radius * ratio + 0.5;
  const full = 256 * opacity,
    slope = full / (2 * reach);
  for (let i = 0; i < places.length; i += 2) {
    const x = places[i] * ratio - 0.5,
      y = places[i + 1] * ratio - 0.5;
    const left = Math.max(0, x - reach + 1) | 0,
      right = Math.min(width - 1, x + reach) | 0;
    const top = Math.max(0, y - reach + 1) | 0,
      bottom = Math.min(height - 1, y + reach) | 0;
    for (let row = top; row <= bottom; ++row) {
      const room = reach * reach - (row - y) * (row - y);
      for (let column = left; column <= right; ++column) {
        const cover = slope * (room - (column - x) * (column - x));
        if (cover <= 0) continue;
        const alpha = (cover < full ? cover : full) | 0,
          at = 4 * (row * width + column);
        bytes[at] += ((red - bytes[at]) * alpha) >> 8;
        bytes[at + 1] += ((green - bytes[at + 1]) * alpha) >> 8;
        bytes[at + 2] += ((blue - bytes[at + 2]) * alpha) >> 8;
      }
    }
  }
}

/** From the origin to the straight piece between two points. */
function distanceToSegment([x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = clamp(-(x0 * dx + y0 * dy) / (dx * dx + dy * dy) || 0, 0, 1);
  return Math.hypot(x0 + along * dx, y0 + along * dy);
}

/** Sizes the canvas to its place on the page, and clears it. False if it has none. */
function beginPicture({ canvas, context }) {
  if (canvas.clientWidth === 0 || canvas.clientHeight === 0) return false;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = "#090d18";
  context.fillRect(0, 0, canvas.width, canvas.height);
  return true;
}

class View {
  /** `state` is the display's. `across` and `up` are X, Y or Z. */
  constructor(figure, title, across, up, state) {
    Object.assign(this, { across, up, state, places: new Float32Array() });
    this.canvas = html("canvas", {
      role: "application",
      "aria-label": title,
      "aria-describedby": "help",
    });
    this.context = this.canvas.getContext("2d", { alpha: false, willReadFrequently: true });
    this.thinningText = html("span", { class: "thinning" });
    const button = (text, label, action) => {
      const element = html("button", { title: label, "aria-label": label }, text);
      element.onclick = action;
      return element;
    };
    figure.append(
      this.canvas,
      html("figcaption", {}, title),
      this.thinningText,
      html(
        "div",
        { class: "zoom" },
        button("+", "Zoom in", () => this.zoomBy(2)),
        button("−", "Zoom out", () => this.zoomBy(0.5)),
        button("Fit", "Show the whole", () => this.fit()),
      ),
    );
    this.fit();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /** Has the `points`, and their `step`. */
  source() {
    return this.state.scene;
  }

  /** In a frame they have neither a z nor a collision time. */
  showsUnused() {
    const { showsUnused, scene, moment } = this.state;
    return showsUnused && !(scene.timeline && (this.across === Z || moment));
  }

  showsStems() {
    return this.state.showsStems;
  }

  fit() {
    this.centre = [0, 0];
    this.zoom = 1;
    this.redraw();
  }

  /** Looks so many pixels further right and down. */
  moveBy(right, down) {
    this.centre = [this.centre[0] + right / this.scale(), this.centre[1] - down / this.scale()];
    this.redraw();
  }

  /** Moves to the track, if none of its clusters is in view. */
  reveal({ begin, end }) {
    this.measure();
    if (this.placesOf(begin, end).length > 0) return;
    const { points, step } = this.source();
    const middle = 3 * ((begin + end) >> 1);
    this.centre = [points[middle + this.across] * step, points[middle + this.up] * step];
    this.redraw();
  }

  /** Keeps the place that is so many pixels right of the centre and below it. */
  zoomBy(factor, right = 0, below = 0) {
    const before = this.scale();
    this.zoom = clamp(this.zoom * factor, 0.5, MAX_ZOOM);
    const shift = 1 / before - 1 / this.scale();
    this.centre = [this.centre[0] + right * shift, this.centre[1] - below * shift];
    this.redraw();
  }

  /** CSS pixels per cm. */
  scale() {
    const { outer, drift_length: driftLength } = report.geometry;
    const halfWidth = this.across === Z ? driftLength : outer;
    const margin = 1.13;
    return (
      (this.zoom / (2 * margin)) *
      Math.min(this.canvas.clientWidth / halfWidth, this.canvas.clientHeight / outer)
    );
  }

  /** Fixes, for a frame, the canvas's size and where the origin lies on it, in CSS pixels. */
  measure() {
    const scale = this.scale(),
      width = this.canvas.clientWidth,
      height = this.canvas.clientHeight;
    this.frame = {
      scale,
      scaleUp: scale,
      width,
      height,
      left: width / 2 - this.centre[0] * scale,
      top: height / 2 + this.centre[1] * scale,
    };
  }

  /** x and y of each `stride`th of these points that is in view. Valid until the next call. */
  placesOf(begin, end, stride = 1) {
    const { points, step } = this.source(),
      { across, up } = this;
    const { width, height, left, top } = this.frame,
      scale = this.frame.scale * step,
      scaleUp = this.frame.scaleUp * step;
    const most = 2 * Math.ceil((end - begin) / stride);
    if (this.places.length < most) this.places = new Float32Array(most);
    const places = this.places;
    let count = 0;
    for (let i = begin; i < end; i += stride) {
      const x = left + points[3 * i + across] * scale,
        y = top - points[3 * i + up] * scaleUp;
      if (x < 0 || x > width || y < 0 || y > height) continue;
      places[count++] = x;
      places[count++] = y;
    }
    return places.subarray(0, count);
  }

  /** Keeps one in `thinning` of the unused clusters and of the tracks, which so stay whole. */
  thin() {
    const { scene, passing } = this.state;
    const [showsUnused, showsStems] = [this.showsUnused(), this.showsStems()];
    const sampling = 16;
    const estimate = (begin, end) => (sampling * this.placesOf(begin, end, sampling).length) / 2;
    const inView =
      (showsUnused ? estimate(scene.firstUnused, scene.size) : 0) +
      sum(passing.map((track) => estimate(track.begin + (track.index % sampling), track.end)));
    // With powers of two, zooming in only ever adds to the picture.
    this.thinning = 2 ** Math.max(0, Math.ceil(Math.log2(inView / MOST_DRAWN)));
    this.tracks = passing.filter((track) => track.index % this.thinning === 0);
    const stride = Math.ceil(this.tracks.length / MOST_STEMS);
    this.stemmed = showsStems ? this.tracks.filter((_, i) => i % stride === 0) : [];
    const thinned = scene.timeline ? "tracks" : "tracks and unused clusters; zoom in for more";
    this.thinningText.textContent = [
      this.thinning > 1 && `1 in ${this.thinning} ${thinned}`,
      showsStems && stride > 1 && `1 in ${stride * this.thinning} lines to the beam`,
    ]
      .filter(Boolean)
      .join("\n");
    return inView / this.thinning;
  }

  /** Of those that are drawn, by their clusters and their lines. */
  trackNear(x, y, reach = PICK_DISTANCE) {
    this.measure(); // The view may have moved since it was drawn.
    const { selected } = this.state;
    let nearest = null;
    const consider = (track, miss) => {
      if (miss < reach) [nearest, reach] = [track, miss];
    };
    const considerLine = (track, points) => {
      const ends = points.map((point) => this.placeOf(point)).map(([a, b]) => [a - x, b - y]);
      ends.slice(1).forEach((end, i) => consider(track, distanceToSegment(ends[i], end)));
    };
    for (const track of this.tracks.concat(selected ?? [])) {
      const places = this.placesOf(track.begin, track.end);
      for (let i = 0; i < places.length; i += 2) {
        consider(track, Math.hypot(places[i] - x, places[i + 1] - y));
      }
    }
    for (const track of this.stemmed) considerLine(track, track.stem());
    if (selected) considerLine(selected, this.lineOf(selected));
    return nearest;
  }

  /** The white line of a chosen track. */
  lineOf(track) {
    return track.helix();
  }

  /** What a click there does. */
  click(x, y, picker) {
    picker.select(this.trackNear(x, y));
  }

  redraw() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.draw();
    });
  }

  draw() {
    if (!beginPicture(this)) return;
    this.measure();
    const drawn = this.thin();
    this.drawDetector();
    this.drawHelices();
    this.drawClusters(drawn);
    this.drawRuler();
  }

  /** Of a point of the global frame, in CSS pixels. */
  placeOf(point) {
    const { scale, scaleUp, left, top } = this.frame;
    return [left + point[this.across] * scale, top - point[this.up] * scaleUp];
  }

  /** Starts a path through these points. */
  trace(points) {
    this.context.beginPath();
    for (const point of points) this.context.lineTo(...this.placeOf(point));
  }

  drawDetector() {
    const {
      sectors,
      first_sector_angle: firstAngle,
      drift_length: length,
      inner,
      outer,
    } = report.geometry;
    const half = Math.PI / sectors;
    const corner = (x, azimuth) =>
      [Math.cos(azimuth), Math.sin(azimuth)].map((component) => (x * component) / Math.cos(half));
    const sector = (_, index) => {
      const axis = (firstAngle * Math.PI) / 180 + 2 * half * index;
      return [
        corner(inner, axis - half),
        corner(outer, axis - half),
        corner(outer, axis + half),
        corner(inner, axis + half),
      ];
    };
    const box = ([low, high], z) => [
      [0, low, 0],
      [0, low, z],
      [0, high, z],
      [0, high, 0],
    ];
    const outlines =
      this.across === X
        ? Array.from({ length: sectors }, sector)
        : [
            [-outer, -inner],
            [-inner, inner],
            [inner, outer],
          ].flatMap((ys) => [box(ys, -length), box(ys, length)]);
    Object.assign(this.context, VOLUME);
    for (const outline of outlines) {
      this.trace(outline);
      this.context.closePath();
      this.context.fill();
      this.context.stroke();
    }
  }

  drawHelices() {
    const { selected, colourOf } = this.state;
    const opacity = clamp(6 / Math.sqrt(this.tracks.length), 0.15, 0.6) * (selected ? 0.4 : 1);
    for (const track of this.stemmed) {
      this.context.strokeStyle = css(colourOf(track), opacity);
      this.trace(track.stem());
      this.context.stroke();
    }
    if (!selected) return;
    this.context.strokeStyle = "#fff";
    this.trace(this.lineOf(selected));
    this.context.stroke();
  }

  drawClusters(drawn) {
    const { scene, selected, colourOf } = this.state;
    const image = this.context.getImageData(0, 0, this.canvas.width, this.canvas.height);
    const widest = 0.8 * Math.sqrt(Math.max(this.frame.scale, this.frame.scaleUp));
    const radius = clamp(Math.min(widest, 170 / Math.sqrt(drawn)), 0.55, 3);
    const opacity = selected ? 0.3 : 0.9;
    const paint = (track, ...style) =>
      paintDots(image, this.placesOf(track.begin, track.end), ...style);
    if (this.showsUnused()) {
      const places = this.placesOf(scene.firstUnused, scene.size, this.thinning);
      paintDots(image, places, radius, GREY, 0.7 * opacity);
    }
    for (const track of this.tracks) paint(track, radius, colourOf(track), opacity);
    if (selected) paint(selected, radius + 1.2, colourOf(selected), 1);
    this.context.putImageData(image, 0, 0);
  }

  drawRuler() {
    const length = roundStep(100 / this.scale()),
      context = this.context;
    const pixels = length * this.scale(),
      y = this.canvas.clientHeight - 14;
    Object.assign(context, LETTERING);
    context.fillRect(14, y, pixels, 2);
    context.fillText(`${Number(length.toPrecision(1))} cm`, 22 + pixels, y + 5);
  }
}
