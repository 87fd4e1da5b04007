// The pieces that all sections are made of. Text only ever enters the page as text nodes.

const report = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const card = (title, ...children) =>
  html("div", { class: "card" }, title ? html("h3", {}, title) : [], ...children);
const note = (text) => html("p", { class: "note" }, text);
const notice = (text) => html("p", { class: "notice" }, text);
const folded = (title, content) => html("details", {}, html("summary", {}, title), content);

/** `figures` is a list of [value, label]. */
const tiles = (figures) =>
  html(
    "div",
    { class: "tiles" },
    figures.map(([value, label]) =>
      html("div", { class: "tile" }, html("b", {}, value), html("span", {}, label)),
    ),
  );

/** A heading that begins with ">" is that of a column of numbers. */
function table(headings, rows, attributes = {}) {
  const alignment = (column) => (headings[column]?.startsWith(">") ? { class: "number" } : {});
  const line = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell, column) => html(tag, alignment(column), cell)),
    );
  const head = headings.length
    ? line(
        "th",
        headings.map((text) => text.replace(/^>/, "")),
      )
    : [];
  return html(
    "table",
    attributes,
    head,
    rows.map((cells) => line("td", cells)),
  );
}

const pairs = (rows) => table([], rows, { class: "pairs" });

/** Lets the keyboard reach `element`. `actions` has a function for each key. */
function onKeys(element, actions) {
  element.setAttribute("tabindex", 0);
  element.onkeydown = (event) => {
    const action = actions[event.key] ?? actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  };
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const whole = (number) => Math.round(number).toLocaleString("en-US");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const firstFew = (names, most) =>
  names.slice(0, most).join(", ") +
  (names.length > most ? ` and ${whole(names.length - most)} more` : "");
const fixed = (number, digits, unit = "") =>
  Number.isFinite(number) ? number.toFixed(digits).replace("-", "−") + unit : "–";

function bytesText(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 3);
  return fixed(bytes / 1024 ** power, power ? 1 : 0, [" B", " KiB", " MiB", " GiB"][power]);
}

/** The largest of 1, 2, 5, 10 and so on that is not above `value`. */
function roundStep(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * [5, 2, 1, 0.5].find((factor) => factor * decade <= value);
}

/** As [red, green, blue], from a hue in degrees. */
function colourOfHue(hue) {
  const channel = (offset) => {
    const sextant = (offset + hue / 60) % 6;
    return Math.round(255 - 175 * clamp(Math.min(sextant, 4 - sextant), 0, 1));
  };
  const [red, green, blue] = [channel(5), channel(3), channel(1)];
  const lift = Math.max(0, blue - Math.max(red, green)) / 4; // Pure blue is too dark to see.
  return [red, Math.round(green + lift), blue];
}

/** Steps of the golden angle keep neighbours apart, however many there are. */
const distinctColour = (index) => colourOfHue((200 + index * 137.508) % 360);
const css = (colour, alpha = 1) => `rgb(${colour.join(" ")} / ${alpha})`;
