// The plots of QA, as SVG.

const PLOT = { width: 320, height: 200, left: 42, right: 310, top: 8, bottom: 164 };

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
    { viewBox: `0 0 ${width} ${height}`, role: "img" },
    (across.ticks ?? ticksBetween(across.low, across.high)).flatMap((tick) => [
      svg("path", { class: "grid", d: `M${x(tick)},${top}V${bottom}` }),
      text(x(tick), bottom + 15, "middle", tick),
    ]),
    ticksBetween(up.low, up.high).flatMap((tick) => [
      svg("path", { class: "grid", d: `M${left},${y(tick)}H${right}` }),
      text(left - 6, y(tick) + 4, "end", tick),
    ]),
    text(right, height - 4, "end", across.label),
    marks(x, y),
  );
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
    interval: sizeInterval,
    spans: [0, 0.1],
  },
  {
    title: "Pull of q/pT",
    series: { pull: "" },
    interval: sizeInterval,
    spans: [0, 1.5],
    guide: 1,
  },
];

function pointsOf(bins, key, interval) {
  return bins
    .filter((bin) => bin.from !== null && bin.to !== null && bin[key] !== null)
    .map((bin) => {
      const [low, high] = interval(bin[key], bin.out_of[key]);
      return { from: bin.from, to: bin.to, value: bin[key], count: bin.out_of[key], low, high };
    });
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
      svg("title", {}, `${fixed(point.value, 2)}, of ${whole(point.count)}`),
      svg("path", {
        d: `M${x(point.from)},${y(point.value)}H${x(point.to)}M${middle},${foot}V${head}`,
      }),
      svg("circle", { cx: middle, cy: y(point.value), r: 2.2 }),
    );
  };
  const legend = Object.values(series).map((name, i) =>
    html("span", { class: `series${i}` }, name),
  );
  return card(
    [title, ...legend],
    plot(across, up, (x, y) => [
      ...(guide
        ? [svg("path", { class: "guide", d: `M${PLOT.left},${y(guide)}H${PLOT.right}` })]
        : []),
      ...lists
        .map((points, index) => points.map((point) => mark(point, index, x, y)))
        .reverse()
        .flat(),
    ]),
  );
}

/** With `total`, the curve of that many entries from a unit Gaussian is laid over it. */
function histogramPlot(title, label, { from, to, counts }, total = 0) {
  const width = (to - from) / counts.length;
  const gaussian = (at) => (total * width * Math.exp((-at * at) / 2)) / Math.sqrt(2 * Math.PI);
  const up = { low: 0, high: 1.08 * Math.max(4, gaussian(0), ...counts) };
  return card(
    title,
    plot({ low: from, high: to, label }, up, (x, y) => {
      const steps = counts.map((count, i) => `V${y(count)}H${x(from + (i + 1) * width)}`);
      const curve = Array.from({ length: 101 }, (_, i) => from + ((to - from) * i) / 100).map(
        (at) => `${x(at)},${y(gaussian(at))}`,
      );
      return [
        svg("path", { class: "area series0", d: `M${x(from)},${y(0)}${steps.join("")}V${y(0)}` }),
        ...(total ? [svg("path", { class: "guide", d: `M${curve.join("L")}` })] : []),
      ];
    }),
  );
}

function qaPlots(qa) {
  const range = (bins) => ({ low: bins[0].to, high: bins.at(-1).from });
  const pt = {
    ...range(qa.by_pt),
    label: "pT, GeV/c",
    isLogarithmic: true,
    ticks: [0.2, 0.5, 1, 2, 5, 10],
  };
  const eta = { ...range(qa.by_eta), label: "η" };
  return [
    ...FIGURES.map((figure) => binnedPlot(figure, qa.by_pt, pt)),
    ...FIGURES.map((figure) => binnedPlot(figure, qa.by_eta, eta)),
    histogramPlot("Errors of pT", "(fitted − true) / true, %", qa.pt_errors),
    histogramPlot(
      "Pulls, and a unit Gaussian",
      "(fitted − true) / σ, of q/pT",
      qa.pulls,
      qa.out_of.pull,
    ),
  ];
}
