// One event or time frame: its clusters, its tracks, and their helices. Global frame, cm and GeV/c.

const CURVATURE_PER_TESLA = 0.00299792458; // GeV / (T cm)
const HAS_FIELD = report.bz !== 0;
const HAS_FRAMES = report.scenes.some((scene) => scene.timeline);

function decoded(base64, Numbers) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return new Numbers(bytes.buffer);
}

class Track {
  /** Its clusters are the scene's points from `begin` up to `end`. */
  constructor(index, row, begin, end) {
    const [x, y, z, px, py, pz, charge, sigma, chi2, ndf, clusters] = row;
    Object.assign(this, { index, begin, end, x, y, z, charge, sigma, chi2, ndf, clusters });
    this.pt = Math.hypot(px, py);
    this.phi = Math.atan2(py, px);
    this.tanDip = pz / this.pt;
    this.momentum = Math.hypot(this.pt, pz);
    this.curvature = (-charge * CURVATURE_PER_TESLA * report.bz) / this.pt;
    /** Else its q/pT is within an error of 0, so that neither charge nor momentum is known. */
    this.isMeasured = HAS_FIELD && sigma * this.pt < 1;
  }

  /** One of unknown momentum passes any cut. */
  passes(minPt) {
    return !this.isMeasured || this.pt >= minPt;
  }

  /** The point after this arc in the transverse plane, from the innermost cluster. */
  at(arc) {
    const halfTurn = (this.curvature * arc) / 2;
    const chord = halfTurn === 0 ? arc : (arc * Math.sin(halfTurn)) / halfTurn;
    return [
      this.x + chord * Math.cos(this.phi + halfTurn),
      this.y + chord * Math.sin(this.phi + halfTurn),
      this.z + arc * this.tanDip,
    ];
  }

  /** To the point nearest to the beam line; negative, as that lies behind. */
  arcToBeam() {
    const ahead = -this.x * Math.cos(this.phi) - this.y * Math.sin(this.phi);
    const left = this.x * Math.sin(this.phi) - this.y * Math.cos(this.phi);
    const k = this.curvature;
    return k === 0 ? ahead : Math.atan2(k * ahead, 1 - k * left) / k;
  }

  /** From the beam line to the innermost cluster. */
  stem() {
    const pieces = 12;
    const arc = Math.min(this.arcToBeam(), 0);
    return (this.stemPoints ??= Array.from({ length: pieces + 1 }, (_, i) =>
      this.at((arc * i) / pieces),
    ));
  }

  /** From the beam line until it leaves the detector, without any loss of energy. */
  helix() {
    const longestArc = 2000;
    const { outer, drift_length: driftLength } = report.geometry;
    const points = [];
    for (let arc = Math.min(this.arcToBeam(), 0); arc < longestArc; ++arc) {
      const [x, y, z] = this.at(arc);
      if (arc > 0 && (Math.hypot(x, y) > outer || Math.abs(z) > driftLength)) break;
      points.push([x, y, z]);
    }
    return points;
  }
}

/** A frame's clusters as the pads saw them. Times are in bins from `origin`. */
class Timeline {
  /** Gives the scene's tracks their times, dE/dx and side. */
  constructor(data, scene) {
    Object.assign(this, {
      origin: data.origin,
      timeBin: data.time_bin,
      binLength: data.bin_length,
      lastTime: data.last_time,
      allTracks: data.all_tracks,
      step: 1,
      start: data.last_time,
      last: data.times ? -Infinity : data.last_time,
    });
    /** In the order of the scene's: the time, the radius in cm (negative at z < 0), and 0. */
    this.points = new Float32Array(3 * scene.size);
    const sides = decoded(data.sides, Int8Array);
    decoded(data.times, Float32Array).forEach((time, i) => {
      const [x, y] = [scene.points[3 * i], scene.points[3 * i + 1]];
      this.points[3 * i] = time;
      this.points[3 * i + 1] = sides[i] * Math.sqrt(x * x + y * y) * scene.step;
      [this.start, this.last] = [Math.min(this.start, time), Math.max(this.last, time)];
    });
    /** Collisions come before `start`, the time of the first cluster. */
    this.first = Math.min(this.start, this.last - 1);
    for (const track of scene.tracks) {
      [track.time, track.earliest, track.latest, track.dedx] = data.tracks[track.index];
      track.side = sides[track.begin];
      this.first = Math.min(this.first, track.time);
    }
  }
}

class Scene {
  constructor({ name, clusters, thinning, step, tracks, track_ends: ends, points, timeline }) {
    Object.assign(this, { name, clusters, thinning, step });
    /** x, y and z in units of `step`: track after track, and then the unused clusters. */
    this.points = decoded(points, Int16Array);
    this.size = this.points.length / 3;
    this.tracks = tracks.map((row, i) => new Track(i, row, ends[i - 1] ?? 0, ends[i]));
    this.firstUnused = ends.at(-1) ?? 0;
    this.timeline = timeline && new Timeline(timeline, this);
  }
}
