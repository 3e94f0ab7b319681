"use strict";
// Users' text reaches the page only as text nodes and as text drawn on a canvas.

const report = JSON.parse(document.getElementById("report").textContent);
const isRegression = report.classes?.length === 0 || report.sweep?.metric === "rmse";

const COLOURS = ["#1f6fb2", "#d9662b", "#2e8b57", "#8e5bb5", "#b8961e", "#c2416b",
                 "#2a9d9f", "#6b6f76", "#7a9a2b", "#8c564b", "#3b3f9e", "#e07fb0"];
const GREY = "#9aa0a8";
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.plugins.legend.labels.boxWidth = 12;
const pendingCharts = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat(2).filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

const words = (key) => key.replaceAll("_", " ");
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const number = (value) => typeof value !== "number" ? value ?? ""
  : Math.abs(value) >= 1000 && Math.abs(value) < 1e15 ? Math.round(value).toLocaleString("en") : String(Number(value.toPrecision(4)));
const signed = (value) => `${value > 0 ? "+" : ""}${number(Number(value.toPrecision(3)))}`;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const heading = (title) => title ? element("h3", "", title) : null;
const card = (title, ...children) => element("div", "card", heading(title), ...children);
const note = (...texts) => element("div", "note", ...texts);
const figure = (value, ...notes) => card(null, element("div", "figure", value), notes.filter(Boolean).map((text) => note(text)));
const folded = (title, ...children) => element("details", "", element("summary", "", title), ...children);

// With `fills`, a few cards share the whole width.
function grid(least, cards, fills = false) {
  const node = element("div", fills ? "grid fills" : "grid", cards);
  node.style.setProperty("--least", `${least}px`);
  return node.children.length ? node : null;
}

function headed(tag, title, explanation, contents) {
  if (!contents.some(Boolean)) return null;
  return element("section", "", element(tag, "title", title), explanation ? element("p", "", explanation) : null, ...contents);
}
const section = (title, explanation, ...contents) => headed("h2", title, explanation, contents);
const part = (title, explanation, ...contents) => headed("h3", title, explanation, contents);

function table(header, rows, className = "") {
  const line = (tag) => (cells) => element("tr", "", cells.map((cell) => element(tag, "", number(cell))));
  return element("div", "scroll", element("table", className, header && line("th")(header), rows.map(line("td"))));
}

// Only 1, 2 and 5 times a power of ten get a label, and on a wide axis only the powers.
function logTicks(axis) {
  const steps = axis.max / axis.min > 300 ? [1] : axis.max / axis.min > 6 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
  axis.ticks = [];
  for (let power = Math.floor(Math.log10(axis.min)); 10 ** power <= axis.max; ++power) {
    axis.ticks.push(...steps.map((step) => ({ value: step * 10 ** power })).filter(({ value }) => value >= axis.min && value <= axis.max));
  }
}
const LOG_AXIS = { type: "logarithmic", afterBuildTicks: logTicks, ticks: { callback: number, maxRotation: 0 } };
const SHARE_AXIS = { ticks: { maxTicksLimit: 6, callback: (share) => `${number(100 * share)}%` } };

// Charts are drawn once the page is laid out, since they take their size from it. `xAxis` and `yAxis` add to
// the options of the axes.
function chart(type, datasets, { x, y, xAxis, yAxis, labels, legend = datasets.length > 1, size = "", indexAxis }) {
  const canvas = element("canvas", "");
  const axis = (text, more) => ({ title: { display: Boolean(text), text }, ticks: { maxTicksLimit: 7 }, ...more });
  const scales = { x: axis(x, { ...(labels ? {} : { type: "linear", bounds: "data" }), ...xAxis }), y: axis(y, yAxis) };
  const options = { scales, indexAxis, interaction: { mode: "nearest", intersect: false },
                    plugins: { legend: { display: legend, labels: { filter: (item) => item.text } } } };
  pendingCharts.push(() => new Chart(canvas, { type, data: { labels, datasets }, options }));
  return element("div", `chart ${size}`, canvas);
}

function drawCharts() {
  pendingCharts.splice(0).forEach((draw) => draw());
}

// Each point is [x, y].
function line(label, points, colour, more = {}) {
  const data = points.map(([x, y]) => ({ x, y })).filter((point) => point.y !== null);
  return { label, data, borderColor: colour, backgroundColor: colour, borderWidth: 1.8,
           pointRadius: data.length < 3 ? 3 : 0, ...more };
}
const guide = (label, points) => line(label, points, GREY, { borderDash: [4, 4], borderWidth: 1, pointRadius: 0 });
const dots = (label, points, colour, pointRadius = 5) => line(label, points, colour, { showLine: false, pointRadius, borderWidth: 0, clip: 8 });
const zip = (xs, ys) => xs.map((x, i) => [x, ys[i]]);
