// The plots of QA, as SVG.

const PLOT = { width: 320, height: 200, left: 42, right: 310, top: 8, bottom: 164 };

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

function ticksBetween(low, high) {
  const step = roundStep((high - low) / 3);
  const first = Math.ceil(low / step - 1e-9),
    last = Math.floor(high / step + 1e-9);
  return Array.from({ length: last - first + 1 }, (_, i) =>
    Number(((first + i) * step).toPrecision(6)),
  );
}

/** An axis has `low` and `high`, and may have `label`, `ticks` and `isLogarithmic`. */
function scaleOf({ low, high, isLogarithmic }, from, to) {
  const warp = isLogarithmic ? Math.log : Number;
  return (value) => from + ((to - from) * (warp(value) - warp(low))) / (warp(high) - warp(low));
}

/** `marks(x, y)` gets the two scales, and gives what is drawn above the grid. */
function plot(across, up, marks) {
  const { width, height, left, right, top, bottom } = PLOT;
  const x = scaleOf(across, left, right),
    y = scaleOf(up, bottom, top);
  const text = (atX, atY, anchor, content) =>
    svg("text", { x: atX, y: atY, "text-anchor": anchor }, String(content).replace(/^-/, "−"));
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}` },
    (across.ticks ?? ticksBetween(across.low, across.high)).flatMap((tick) => [
      svg("path", { class: "grid", d: `M${x(tick)},${top}V${bottom}` }),
      text(x(tick), bottom + 15, "middle", tick),
    ]),
    ticksBetween(up.low, up.high).flatMap((tick) => [
      svg("path", { class: "grid", d: `M${left},${y(tick)}H${right}` }),
      text(left - 6, y(tick) + 4, "end", up.high > 1e4 ? COMPACT.format(tick) : tick),
    ]),
    text(right, height - 4, "end", across.label),
    marks(x, y),
  );
}

const rangeText = ({ from, to }) => {
  const edge = (value) => String(Number(value.toPrecision(4))).replace("-", "−");
  if (from === null) return `below ${edge(to)}`;
  return to === null ? `above ${edge(from)}` : `${edge(from)} to ${edge(to)}`;
};

/**
 * A plot, and under it the numbers of the bin that the pointer or the arrow keys choose. `title` is
 * a list. Each of the `bins` has `from` and `to`, and `linesOf(bin)` says what is in it.
 */
function plotCard(title, across, picture, bins, linesOf) {
  const x = scaleOf(across, PLOT.left, PLOT.right);
  const band = svg("rect", { class: "band", y: PLOT.top, height: PLOT.bottom - PLOT.top });
  const hint = html("span", { class: "hint" }, "Point at a bin, or use the arrow keys.");
  const readout = html("output", { class: "readout" }, hint);
  let chosen = -1;
  const choose = (index) => {
    const bin = bins[(chosen = clamp(index, 0, bins.length - 1))];
    filled(band, { x: x(bin.from), width: x(bin.to) - x(bin.from) }, []);
    readout.replaceChildren(html("b", {}, `${across.label}: ${rangeText(bin)}`), ...linesOf(bin));
  };
  picture.onpointermove = picture.onpointerdown = ({ clientX }) => {
    const { left, width } = picture.getBoundingClientRect();
    choose(bins.findLastIndex((bin) => x(bin.from) <= ((clientX - left) * PLOT.width) / width));
  };
  picture.onfocus = () => choose(chosen);
  onKeys(picture, { ArrowLeft: () => choose(chosen - 1), ArrowRight: () => choose(chosen + 1) });
  picture.prepend(band);
  filled(picture, { role: "application", "aria-label": `${title[0]}; ${across.label}` }, []);
  return card(title, picture, readout);
}

/** Wilson's 68% interval, which stays within 0 and 100%. */
function rateInterval(percent, count) {
  const share = percent / 100,
    centre = share + 0.5 / count;
  const reach = Math.sqrt((share * (1 - share)) / count + 0.25 / count ** 2);
  return [centre - reach, centre + reach].map((bound) => (100 * bound) / (1 + 1 / count));
}

/** The 68% quantile of n Gaussian errors' sizes is good to 0.96 / sqrt(n) of itself. */
const sizeInterval = (size, count) =>
  [-1, 1].map((side) => size * (1 + (side * 0.96) / Math.sqrt(count)));

const FIGURES = [
  {
    title: "Efficiency, %",
    series: { efficiency: "primaries", secondaries: "secondaries" },
    interval: rateInterval,
    spans: [98, 100],
  },
  {
    title: "Rate, %",
    series: { clones: "clones", fakes: "fakes" },
    interval: rateInterval,
    spans: [0, 1],
  },
  {
    title: "pT resolution, %",
    series: { pt_resolution: "" },
    needsField: true,
    interval: sizeInterval,
    spans: [0, 0.1],
  },
  {
    title: "Pull of q/pT",
    series: { pull: "" },
    needsField: true,
    interval: sizeInterval,
    spans: [0, 1.5],
    guide: 1,
  },
];

const isOnAxis = (bin) => bin.from !== null && bin.to !== null;

function pointsOf(bins, key, interval) {
  return bins
    .filter((bin) => isOnAxis(bin) && bin[key] !== null)
    .map((bin) => {
      const [low, high] = interval(bin[key], bin.out_of[key]);
      return { from: bin.from, to: bin.to, value: bin[key], low, high };
    });
}

function binText(bin, key, interval) {
  if (bin[key] === null) return "no entries";
  const [low, high] = interval(bin[key], bin.out_of[key]).map((end) => fixed(Math.max(end, 0), 2));
  return `${fixed(bin[key], 2)} (${low} to ${high}), of ${whole(bin.out_of[key])}`;
}

/** The axis spans the values; the interval of a bin with few entries may run off it. */
function binnedPlot({ title, series, interval, spans, guide }, bins, across) {
  const lists = Object.keys(series).map((key) => pointsOf(bins, key, interval));
  const values = [...spans, ...lists.flat().map((point) => point.value)];
  const low = Math.min(...values),
    high = Math.max(...values),
    margin = (high - low) * 0.08;
  const up = { low: low - margin, high: high + margin };
  const mark = (point, index, x, y) => {
    const middle = (x(point.from) + x(point.to)) / 2 + 4 * index;
    const [foot, head] = [point.low, point.high].map((end) => y(clamp(end, up.low, up.high)));
    return svg(
      "g",
      { class: `mark series${index}` },
      svg("path", {
        d: `M${x(point.from)},${y(point.value)}H${x(point.to)}M${middle},${foot}V${head}`,
      }),
      svg("circle", { cx: middle, cy: y(point.value), r: 2.2 }),
    );
  };
  const legend = Object.values(series).map((name, i) =>
    html("span", { class: `series${i}` }, name),
  );
  const picture = plot(across, up, (x, y) => [
    ...(guide
      ? [svg("path", { class: "guide", d: `M${PLOT.left},${y(guide)}H${PLOT.right}` })]
      : []),
    ...lists
      .map((points, index) => points.map((point) => mark(point, index, x, y)))
      .reverse()
      .flat(),
  ]);
  return plotCard([title, ...legend], across, picture, bins.filter(isOnAxis), (bin) =>
    Object.entries(series).map(([key, name], i) =>
      html("span", { class: `series${i}` }, `${name} ${binText(bin, key, interval)}`),
    ),
  );
}

/** With `total`, the curve of that many entries from a unit Gaussian is laid over it. */
function histogramPlot(title, label, { from, to, counts }, total = 0, noun = "track") {
  const width = (to - from) / counts.length;
  const gaussian = (at) => (total * width * Math.exp((-at * at) / 2)) / Math.sqrt(2 * Math.PI);
  const up = { low: 0, high: 1.08 * Math.max(4, gaussian(0), ...counts) };
  const across = { low: from, high: to, label };
  const bins = counts.map((count, i) => ({
    from: from + ((to - from) * i) / counts.length,
    to: from + ((to - from) * (i + 1)) / counts.length,
    count,
  }));
  const picture = plot(across, up, (x, y) => {
    const steps = bins.map((bin) => `V${y(bin.count)}H${x(bin.to)}`);
    const curve = Array.from({ length: 101 }, (_, i) => from + ((to - from) * i) / 100).map(
      (at) => `${x(at)},${y(gaussian(at))}`,
    );
    return [
      svg("path", { class: "area series0", d: `M${x(from)},${y(0)}${steps.join("")}V${y(0)}` }),
      ...(total ? [svg("path", { class: "guide", d: `M${curve.join("L")}` })] : []),
    ];
  });
  return plotCard([title], across, picture, bins, (bin) => [counted(bin.count, noun)]);
}

/** Without a field there is no fitted pT: none to judge, and none to bin a fake by. */
function figuresAgainst(axis) {
  return FIGURES.filter((figure) => HAS_FIELD || !figure.needsField).map((figure) =>
    !HAS_FIELD && axis === "by_pt" && figure.series.fakes
      ? { ...figure, series: { clones: figure.series.clones } }
      : figure,
  );
}

/** With the bins beyond the axes, which no plot has. */
function binTable(qa, axis, label) {
  const columns = figuresAgainst(axis).flatMap(({ title, series }) =>
    Object.entries(series).map(([key, name]) => [key, name ? `${key}, %` : title]),
  );
  const cell = (bin, key) =>
    bin[key] === null ? "–" : `${fixed(bin[key], 2)} of ${whole(bin.out_of[key])}`;
  const list = table(
    [label, ...columns.map(([, heading]) => heading)].map((heading) => `>${heading}`),
    qa[axis].map((bin) => [rangeText(bin), ...columns.map(([key]) => cell(bin, key))]),
  );
  return folded(`Table of all bins: ${label}`, card("", list));
}

const clusterPlots = (qa) =>
  ["y", "z"].map((axis) =>
    histogramPlot(`Clusters' errors in ${axis}`, "found − true, cm", qa[`${axis}_errors`], 0, "cluster"),
  );

function qaPlots(qa) {
  const range = (bins) => ({ low: bins[0].to, high: bins.at(-1).from });
  const pt = {
    ...range(qa.by_pt),
    label: "pT, GeV/c",
    isLogarithmic: true,
    ticks: [0.2, 0.5, 1, 2, 5, 10],
  };
  const eta = { ...range(qa.by_eta), label: "η" };
  const histograms = () => [
    histogramPlot("Errors of pT", "(fitted − true) / true, %", qa.pt_errors),
    histogramPlot(
      "Pulls, and a unit Gaussian",
      "(fitted − true) / σ, of q/pT",
      qa.pulls,
      qa.out_of.pull,
    ),
  ];
  return [
    ...figuresAgainst("by_pt").map((figure) => binnedPlot(figure, qa.by_pt, pt)),
    ...figuresAgainst("by_eta").map((figure) => binnedPlot(figure, qa.by_eta, eta)),
    ...(HAS_FIELD ? histograms() : []),
    ...(qa.out_of.time_resolution
      ? [histogramPlot("Errors of time", "without the vertex's z, bins", qa.time_errors)]
      : []),
  ];
}
