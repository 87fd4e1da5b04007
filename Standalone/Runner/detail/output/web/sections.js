// The sections that every report has, and the start of the page.

function overview() {
  const { summary, memory, names } = report;
  const lost = summary.failed + summary.skipped;
  const speed = !summary.events_per_second
    ? []
    : [
        [fixed(summary.events_per_second, summary.events_per_second < 1 ? 3 : 1), "events/s, without files"],
        [fixed(summary[`${names.input}_per_second`] / 1e6, 2), `million ${names.input}/s`],
        [
          fixed(summary.latency_ms.p50, 2, " ms"),
          `latency; p99 ${fixed(summary.latency_ms.p99, 2)}`,
        ],
      ];
  return [
    ...(report.stopped ? [notice(`The run ended early: ${report.stopped}`)] : []),
    ...(lost
      ? [notice(`Events without ${names.output}: ${summary.failed} failed, ${summary.skipped} skipped.`)]
      : []),
    tiles([
      [whole(summary.ok), summary.ok === 1 ? "event" : "events"],
      [whole(summary[names.input]), names.input],
      [whole(summary[names.output]), names.output],
      ...speed,
      [bytesText(memory.peak_resident_bytes), "peak memory"],
    ]),
  ];
}

function timeSection() {
  const runs = report.summary.chain_runs;
  const total = sum(
    report.timers.filter(({ kind }) => kind !== "step").map((timer) => timer.total_ms),
  );
  if (!runs || !total) return [notice("Nothing was timed.")];
  const longest = Math.max(...report.timers.map((timer) => timer.total_ms));
  const timerCard = (title, kind) => {
    const timers = report.timers.filter((timer) => timer.kind === kind);
    if (kind !== "step") timers.sort((a, b) => b.total_ms - a.total_ms);
    return card(
      title,
      table(
        ["", ">calls", ">ms", ">share", ""],
        timers.map((timer) => [
          timer.name,
          fixed(timer.calls / runs, 1),
          fixed(timer.total_ms / runs, 3),
          fixed((100 * timer.total_ms) / total, 1, "%"),
          html("div", { class: "bar", style: `width: ${(100 * timer.total_ms) / longest}%` }),
        ]),
        { class: "timers" },
      ),
    );
  };
  return [
    html(
      "div",
      { class: "columns" },
      timerCard("Kernels", "kernel"),
      html(
        "div",
        {},
        timerCard("Steps", "step"),
        timerCard("Transfers", "transfer"),
        note(`Means over ${counted(runs, "run")} of the chain, with any warm-up runs.`),
      ),
    ),
  ];
}

/** `lanes` maps a label to the blocks that lie side by side in `bytes`. */
function memoryMap(lanes, bytes) {
  let count = 0;
  const block = ({ name, offset, bytes: size }) =>
    html(
      "div",
      {
        title: `${name}: ${bytesText(size)} at ${whole(offset)}`,
        style:
          `left: ${(100 * offset) / bytes}%; width: ${(100 * size) / bytes}%; ` +
          `background: ${css(distinctColour(count++).map((channel) => (channel + 200) >> 1))}`,
      },
      size > bytes / 40 ? name : "",
    );
  return html(
    "div",
    { class: "lanes" },
    [...lanes].flatMap(([label, blocks]) => [
      html("span", {}, label),
      html("div", { class: "lane" }, blocks.map(block)),
    ]),
    html("span"),
    html("div", { class: "ruler" }, html("span", {}, "0"), html("span", {}, bytesText(bytes))),
  );
}

function slotMap({ bytes, buffers }) {
  const steps = report.timers.filter(({ kind }) => kind === "step").map(({ name }) => name);
  const order = (lifetime) => {
    const [first, last = first] = lifetime.split(" to ").map((step) => steps.indexOf(step));
    return first * steps.length + last;
  };
  const lifetimes = buffers.map(({ lifetime }) => lifetime).sort((a, b) => order(a) - order(b));
  const lanes = new Map(lifetimes.map((lifetime) => [lifetime, []]));
  for (const buffer of buffers) lanes.get(buffer.lifetime).push(buffer);
  return html(
    "div",
    {},
    memoryMap(lanes, bytes),
    folded(
      `List of ${counted(buffers.length, "buffer")}`,
      table(
        ["Buffer", "Lifetime", ">Offset", ">Size"],
        buffers.map((buffer) => [
          buffer.name,
          buffer.lifetime,
          whole(buffer.offset),
          bytesText(buffer.bytes),
        ]),
      ),
    ),
  );
}

function arenaSection() {
  const { memory, arena } = report;
  if (!memory.arena_bytes) return [notice("No arena was allocated.")];
  const slots = arena.filter((slot) => slot.buffers.length > 0).sort((a, b) => b.bytes - a.bytes);
  const title = (slot) => `${slot.name}, ${bytesText(slot.bytes)}`;
  return [
    card(
      `${bytesText(memory.arena_bytes)} on the device; ` +
        `at most ${bytesText(memory.arena_peak_bytes)} in use; ` +
        `grown ${counted(memory.arena_growths, "time")}`,
      memoryMap(new Map([["slots", arena]]), memory.arena_bytes),
    ),
    ...slots.slice(0, 1).map((largest) =>
      card(
        title(largest),
        slotMap(largest),
        note(
          "The buffers of its last event, by the steps in which they live. " +
            "'event' is from the first write to the end. Those that never meet share bytes.",
        ),
        slots.slice(1).map((slot) => folded(title(slot), slotMap(slot))),
      ),
    ),
  ];
}

function eventsSection() {
  const { events, summary, names } = report;
  const counts = [names.input, ...names.counters, names.output];
  const count = (event, path) => path.split(".").reduce((within, key) => within[key], event);
  const all = summary.ok + summary.failed + summary.skipped;
  const rows = events.map((event) => [
    event.name,
    ...counts.map((name) => whole(count(event, name))),
    fixed(event.median_ms, 2),
    event.backend ?? "",
    html(
      "span",
      { class: event.status },
      (event.resumed ? "resumed" : event.status) + (event.error ? `: ${event.error}` : ""),
    ),
  ]);
  const headings = [
    "Name",
    ...counts.map((name) => `>${name[0].toUpperCase()}${name.slice(1)}`),
    ">Median, ms",
    "Backend",
    "Status",
  ];
  return [
    card(
      "",
      html("div", { class: "scroll" }, table(headings, rows)),
      events.length === all
        ? []
        : note(`${whole(events.length)} of ${whole(all)} events; --json lists them all.`),
    ),
  ];
}

function ranksCard() {
  const headings = ["Rank", "Host", "Device", ">Events", ">Peak memory"];
  const rows = report.ranks.map((rank, index) => [
    index,
    rank.host,
    rank.device,
    whole(rank.turns),
    bytesText(rank.peak_resident_bytes),
  ]);
  const remark = note("The device and the arena above are those of rank 0.");
  return card("Ranks", html("div", { class: "scroll" }, table(headings, rows)), remark);
}

function setupSection() {
  const given = Object.entries(report.settings);
  return [
    html(
      "div",
      { class: "columns" },
      card(
        "Device",
        pairs([
          ["Name", report.device],
          ["Backend", report.backend],
          ["Id", report.device_id],
          ["Choice", report.device_choice],
          ["Program", report.program],
          ...report.device_properties,
          ["gpureco", report.version],
        ]),
      ),
      card(
        "Settings that were given",
        pairs(given),
        folded("The others, at their defaults", pairs(Object.entries(report.defaults))),
      ),
    ),
    ...(report.ranks?.length ? [ranksCard()] : []),
  ];
}

document.title = `${report.names.program} report`;
document.querySelector("h1").append(report.names.program);
byId("subtitle").append(`on ${report.device} (${report.backend})`);
const SECTIONS = {
  overview,
  time: timeSection,
  arena: arenaSection,
  events: eventsSection,
  setup: setupSection,
};
for (const [id, content] of Object.entries(SECTIONS)) byId(id).append(...content());
for (const { id, dataset } of document.querySelectorAll("section[data-name]")) {
  document.querySelector("nav").append(html("a", { href: `#${id}` }, dataset.name));
}
