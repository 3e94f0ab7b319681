"use strict";
// Users' text reaches the page only as text nodes and as text drawn on a canvas.

const COLOURS = ["#1f6fb2", "#d9662b", "#2e8b57", "#8e5bb5", "#b8961e", "#c2416b",
                 "#2a9d9f", "#6b6f76", "#7a9a2b", "#8c564b", "#3b3f9e", "#e07fb0"];
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.plugins.legend.labels.boxWidth = 12;
const pendingCharts = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

const words = (key) => key.replaceAll("_", " ");
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const number = (value) => typeof value !== "number" ? value ?? ""
  : Number.isInteger(value) ? value.toLocaleString("en") : String(Number(value.toPrecision(4)));
const card = (title, ...children) => element("div", "card", title && element("h3", "", title), ...children);
const note = (text) => element("div", "note", text);

function grid(least, cards) {
  const node = element("div", "grid", cards);
  node.style.setProperty("--least", `${least}px`);
  return node.children.length ? node : null;
}

function section(title, explanation, ...contents) {
  if (!contents.some(Boolean)) return null;
  return element("section", "", element("h2", "", title), element("p", "", explanation), ...contents);
}

function table(header, rows) {
  const line = (tag) => (cells) => element("tr", "", cells.map((cell) => element(tag, "", number(cell))));
  return element("div", "scroll", element("table", "", header && line("th")(header), rows.map(line("td"))));
}

// Charts are drawn once the page is laid out, since they take their size from it.
function chart(type, datasets, { x, y, labels, legend = datasets.length > 1, low = false, range = {} }) {
  const canvas = element("canvas", "");
  const axis = (text, more) => ({ title: { display: Boolean(text), text }, ticks: { maxTicksLimit: 7 }, ...more });
  const span = type === "line" ? { bounds: "data", min: 0 } : {};
  const scales = { x: axis(x, labels ? { ticks: {} } : { type: "linear", ...span }), y: axis(y, range) };
  const options = { scales, plugins: { legend: { display: legend } }, interaction: { mode: "nearest", intersect: false } };
  pendingCharts.push(() => new Chart(canvas, { type, data: { labels, datasets }, options }));
  return element("div", low ? "chart low" : "chart", canvas);
}

function line(label, xs, ys, colour, more = {}) {
  const data = xs.map((x, i) => ({ x, y: ys[i] })).filter((point) => point.y !== null);
  return { label, data, borderColor: colour, backgroundColor: colour, borderWidth: 1.6,
           pointRadius: data.length < 3 ? 3 : 0, ...more };
}

// Each point is [x, y, generation]. Early generations are blue, and late ones orange.
function scatter(points, axes) {
  const ages = [...new Set(points.map((point) => point[2]))].sort((a, b) => a - b);
  const colour = (age) => `hsla(${210 + 175 * ages.indexOf(age) / ages.length}, 70%, 48%, 0.55)`;
  const dots = { data: points.map(([x, y]) => ({ x, y })), borderWidth: 0, pointRadius: 2.5,
                 backgroundColor: points.map((point) => colour(point[2])) };
  return [chart("scatter", [dots], axes), note("Early generations are blue, and late ones orange.")];
}

function picture({ height, width, signed, pixels }) {
  const canvas = Object.assign(element("canvas", "picture"), { height, width });
  const bytes = pixels.match(/../g).map((digits) => parseInt(digits, 16));
  const channels = bytes.length / (height * width), image = new ImageData(width, height);
  for (let i = 0; i < height * width; ++i) {
    const own = bytes.slice(i * channels, (i + 1) * channels), strength = Math.abs(own[0] - 128) / 127;
    const tinted = (own[0] < 128 ? [31, 111, 178] : [190, 60, 10]).map((full) => 255 + strength * (full - 255));
    image.data.set([...(signed ? tinted : channels === 3 ? own : [own[0], own[0], own[0]]), 255], 4 * i);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function inputView(view) {
  if (view.pixels) return picture(view);
  if (view.curve) return chart("line", [line("", [...view.curve.keys()], view.curve, COLOURS[0])], { low: true });
  const largest = Math.max(...view.bars.map(([, value]) => Math.abs(value)));
  return element("div", "", view.bars.filter(([, value]) => value).map(([name, value]) => {
    const bar = element("div", "bar", name), share = 100 * Math.abs(value) / largest;
    bar.style.background = `linear-gradient(to right, ${value < 0 ? "#bcd8ef" : "#f6cdb5"} ${share}%, #fff0 ${share}%)`;
    return bar;
  }));
}

function inputGrid(views, title) {
  return grid(views[0].pixels ? 96 : 260, views.map((view, i) => card(null, inputView(view), note(title(i)))));
}
