// The sections that every report has, and the start of the page.

/** Some drivers' clocks run backwards. */
const timeOf = (timers) => sum(timers.map((timer) => Math.max(timer.total_ms, 0)));

/** Shares are rounded down, so that those of one `total` never sum to more than 100%. */
function timerCard(title, timers, total) {
  const runs = report.summary.chain_runs;
  const row = (timer) => {
    const share = timeOf([timer]) / total;
    return [
      timer.name,
      fixed(timer.calls / runs, 1),
      fixed(timeOf([timer]) / runs, 3),
      fixed(Math.floor(1000 * share) / 10, 1, "%"),
      html("div", { class: "bar", style: `width: ${100 * share}%` }),
    ];
  };
  const headings = ["", ">calls", ">ms", ">share", ""];
  return card(title, table(headings, timers.map(row), { class: "timers" }));
}

function timeSection() {
  const runs = report.summary.chain_runs;
  const ofKind = (kind) => report.timers.filter((timer) => timer.kind === kind);
  const longestFirst = (kind) => ofKind(kind).sort((a, b) => b.total_ms - a.total_ms);
  const commands = timeOf([...ofKind("kernel"), ...ofKind("transfer")]);
  const steps = Math.max(timeOf(ofKind("step")), commands);
  if (!runs || !commands) return [notice("Nothing was timed.")];
  return [
    html(
      "div",
      { class: "columns" },
      timerCard("Kernels", longestFirst("kernel"), commands),
      html(
        "div",
        {},
        timerCard("Steps", ofKind("step"), steps),
        timerCard("Transfers", longestFirst("transfer"), commands),
        note(
          `Means over ${counted(runs, "run")} of the chain, with any warm-up runs` +
            `${report.devices.length > 1 ? ", on all devices" : ""}. Kernels and transfers share ` +
            `${fixed(commands / runs, 3)} ms. Steps share ${fixed(steps / runs, 3)} ms, as they ` +
            "also hold the gaps between their commands.",
        ),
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

/** A job reports the arena with the highest peak. */
function ownerOfArena() {
  const { ranks, memory, devices } = report;
  const rank = ranks.findIndex((rank) => rank.arena_peak_bytes === memory.arena_peak_bytes);
  return (
    `The arena of ${rank < 0 ? "" : `rank ${rank}, on `}${deviceName(ranks[rank] ?? report)}.` +
    (devices.some(({ fallback }) => fallback)
      ? " Events that fell back ran in another, which is not shown."
      : "")
  );
}

function arenaSection() {
  const { memory, arena } = report;
  if (!memory.arena_bytes) return [notice("No arena was allocated.")];
  const slots = arena.filter((slot) => slot.buffers.length > 0).sort((a, b) => b.bytes - a.bytes);
  const title = (slot) => `${slot.name}, ${bytesText(slot.bytes)}`;
  const extent = Math.max(memory.arena_bytes, ...arena.map((slot) => slot.offset + slot.bytes));
  return [
    card(
      `${bytesText(memory.arena_bytes)} on the device; ` +
        `at most ${bytesText(memory.arena_peak_bytes)} in use; ` +
        `grown ${counted(memory.arena_growths, "time")}`,
      memoryMap(new Map([["at the peak", arena]]), extent),
      note(ownerOfArena()),
    ),
    ...slots.slice(0, 1).map((largest) =>
      card(
        title(largest),
        slotMap(largest),
        note(
          "Its buffers at the peak, by the steps in which they live. " +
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
  const all = summary.ok + summary.failed + summary.skipped;
  const count = (event, path) => {
    const number = path.split(".").reduce((within, key) => within[key], event);
    return number || event.status === "ok" ? whole(number) : "–"; // Else it is not known.
  };
  const headings = [
    "Name",
    "Status",
    ...counts.map((name) => `>${name[0].toUpperCase()}${name.slice(1)}`),
    ">Median, ms",
    "Backend",
  ];
  const list = table(
    headings,
    events.map((event) => [
      event.name,
      html("span", { class: event.status }, event.resumed ? "resumed" : event.status),
      ...counts.map((name) => count(event, name)),
      fixed(event.median_ms, 2),
      event.backend ?? "",
    ]),
  );
  // A reason gets a row of its own, as no column is wide enough on a phone.
  for (const [i, row] of [...list.rows].slice(1).entries()) {
    if (!events[i].error) continue;
    const reason = html("p", { class: events[i].status }, events[i].error);
    row.after(html("tr", { class: "reason" }, html("td", { colspan: headings.length }, reason)));
  }
  return [
    card(
      "",
      html("div", { class: "scroll" }, list),
      events.length === all
        ? []
        : note(`${whole(events.length)} of ${whole(all)} events; --json lists them all.`),
    ),
  ];
}

function ranksCard() {
  const headings = ["Rank", "Host", "Device opened", ">Events", ">Peak memory"];
  const rows = report.ranks.map((rank, index) => [
    index,
    rank.host,
    rank.device,
    whole(rank.turns),
    bytesText(rank.peak_resident_bytes),
  ]);
  return card("Ranks", html("div", { class: "scroll" }, table(headings, rows)));
}

function devicesCard() {
  const rows = report.devices.map((device) => [
    deviceName(device),
    [device.host, device.device_id].filter(Boolean).join(", "),
    device.failed ? html("span", { class: "failed" }, "failed") : device.fallback ? "fallback" : "",
    whole(device.events),
  ]);
  const list = table(["Device", "Id", "", ">Events"], rows, { id: "devices" });
  return card("Where the events were made", html("div", { class: "scroll" }, list));
}

function setupSection() {
  const given = Object.entries(report.settings);
  const hasSeveral = report.devices.length > 1;
  return [
    ...(hasSeveral ? [devicesCard()] : []),
    html(
      "div",
      { class: "columns" },
      card(
        hasSeveral ? "The device that was opened first" : "Device",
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
byId("subtitle").append(whereItRan());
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
