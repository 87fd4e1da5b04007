// The top of the page: what went wrong, where the run took place, and its main figures.

const MOST_UNFOLDED = 4; // Lines of a banner.

/** Nothing, if there are no lines. */
function banner(kind, title, lines) {
  if (lines.length === 0) return [];
  const list = (part) => html("ul", {}, part.map((line) => html("li", {}, line)));
  const rest = lines.slice(MOST_UNFOLDED);
  return html(
    "div",
    { class: `notice ${kind}` },
    html("b", {}, title),
    list(lines.slice(0, MOST_UNFOLDED)),
    rest.length ? folded(`${whole(rest.length)} more`, list(rest)) : [],
  );
}

/** Events that share a reason share a line. */
function lostEvents(status) {
  const count = report.summary[status];
  const listed = report.events.filter((event) => event.status === status);
  const namesByReason = new Map(listed.map((event) => [event.error, []]));
  for (const { name, error } of listed) namesByReason.get(error).push(name);
  const lines = [...namesByReason].map(([reason, names]) => [
    html("b", {}, firstFew(names, 10)),
    `: ${reason}`,
  ]);
  const unlisted = count > listed.length ? `; --json lists more than these ${listed.length}` : "";
  return banner("error", `${counted(count, "event")} ${status}${unlisted}`, lines);
}

/** Without those that the banner of failed events has already. */
function messages(level) {
  const isTold = (text) => report.events.some(({ error }) => error && text.endsWith(error));
  const texts = report.warnings
    .filter((warning) => warning.level === level && !isTold(warning.text))
    .map((warning) => warning.text);
  // One of each kind comes first, so that no kind is folded away behind repeats.
  const kinds = texts.map((text) => text.replace(/\d/g, ""));
  const isFirst = (_, i) => kinds.indexOf(kinds[i]) === i;
  const ordered = [...texts.filter(isFirst), ...texts.filter((text, i) => !isFirst(text, i))];
  return banner(level, counted(texts.length, level), ordered);
}

function troubles() {
  const { stopped, devices, warnings_left_out: leftOut } = report;
  const deviceLine = (device) =>
    `${deviceName(device)}${device.host ? ` on ${device.host}` : ""} ` +
    (device.failed
      ? `failed, having made ${counted(device.events, "event")}`
      : `stood in for ${counted(device.events, "event")}`);
  const affected = devices.filter((device) => device.failed || device.fallback);
  return [
    banner("error", "The run ended early", stopped ? [stopped] : []),
    lostEvents("failed"),
    lostEvents("skipped"),
    messages("error"),
    banner("warning", "A device failed", affected.map(deviceLine)),
    messages("warning"),
    leftOut ? notice(`Standard error had ${counted(leftOut, "more warning")} or errors.`) : [],
  ].flat();
}

const deviceName = ({ device, backend }) => `${device} (${backend})`;

/** Only devices that made events are credited. */
function whereItRan() {
  const events = new Map();
  for (const device of report.devices.filter((device) => device.events > 0)) {
    events.set(deviceName(device), (events.get(deviceName(device)) ?? 0) + device.events);
  }
  const credit = ([name, count]) => name + (events.size > 1 ? `: ${counted(count, "event")}` : "");
  return events.size ? `on ${firstFew([...events].map(credit), 4)}` : "no device made an event";
}

function overview() {
  const { summary, memory, names } = report;
  const { events_per_second: rate, latency_ms: latency } = summary;
  const speed = !rate
    ? []
    : [
        [fixed(rate, rate < 1 ? 3 : 1), "events/s, without files"],
        [fixed(summary[`${names.input}_per_second`] / 1e6, 2), `million ${names.input}/s`],
        [fixed(latency.p50, 2, " ms"), `latency; p99 ${fixed(latency.p99, 2)}`],
      ];
  return [
    ...troubles(),
    tiles([
      [whole(summary.ok), summary.ok === 1 ? "event" : "events"],
      [whole(summary[names.input]), names.input],
      [whole(summary[names.output]), names.output],
      ...speed,
      [bytesText(memory.peak_resident_bytes), "peak memory"],
    ]),
  ];
}
