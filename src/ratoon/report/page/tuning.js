// The page of `ratoon minimize`. It follows widgets.js.

const isFront = report.objectives > 1;
const result = report.result;
const goal = report.maximize ? "highest" : "lowest";
const valueText = (value) => String(Number(value.toPrecision(7)));
const valueOf = (row) => row.scores[0];
const shownValue = (parameter, value) => parameter.type === "choice" ? parameter.choices[value] : valueText(value);

// A few terrible values would flatten the rest, so a wide range gets a logarithmic axis or is cut.
function valueAxis(values) {
  const sorted = [...values].sort((a, b) => report.maximize ? b - a : a - b);
  const [best, usual, worst] = [0, 0.8, 1].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  if (!report.maximize && best > 0 && worst > 30 * best) return LOG_AXIS;
  if (usual === best || Math.abs(worst - best) < 5 * Math.abs(usual - best)) return {};
  return { [report.maximize ? "min" : "max"]: best + 2 * (usual - best) };
}

function evaluationDots(place, rows = report.drawn) {
  const own = (isFeasible) => rows.filter((row) => row.feasible === isFeasible).map(place);
  const plain = { clip: 0 };
  return [{ ...dots("", own(true), `${COLOURS[0]}88`, 3), ...plain }, { ...dots("", own(false), `${GREY}88`, 3), ...plain }];
}

function tuningHeadline() {
  const first = report.leading[0];
  const error = typeof result?.standard_error === "number" ? ` ± ${Number(result.standard_error.toPrecision(2))}` : "";
  const found = !first ? figure("Nothing", report.failed === report.evaluations ? "no evaluation has worked" : "no evaluation is feasible")
    : isFront ? figure(counted(report.leading.length, "point"), "of the front are shown")
    : report.noisy && typeof result?.value === "number" ? figure(valueText(result.value) + error, "the estimate for the recommended parameters")
    : figure(valueText(valueOf(first)), `the ${goal} value, from evaluation ${first.number}`);
  return grid(220, [
    found,
    figure(number(report.evaluations), `evaluations, of which ${number(report.failed)} failed`),
    figure(`${number(report.seconds)} s`, "in the command, over all jobs", result ? `stopped: ${result.stopped}` : "the search has not ended"),
  ], true);
}

function recommendationSection() {
  return result?.parameters && result.feasible && section(report.noisy ? "The recommended parameters" : "The best parameters", "",
    card(null, table(null, Object.entries(result.parameters).map(([name, value]) => [name, String(value)]))));
}

function progressSection() {
  const better = report.maximize ? Math.max : Math.min, records = [];
  for (const row of report.drawn.filter((each) => each.feasible)) {
    records.push([row.at, better(valueOf(row), records.at(-1)?.[1] ?? valueOf(row))]);
  }
  return section("Progress", `Each dot is an evaluation, grey if it is infeasible. The line is the ${goal} value so far.`,
    card(null, chart("scatter", [line("", records, COLOURS[1], { showLine: true, stepped: true }), ...evaluationDots((row) => [row.at, valueOf(row)])],
      { x: "evaluations", y: "value", yAxis: valueAxis(report.drawn.map(valueOf)), legend: false })));
}

function frontSection() {
  const pairs = report.scores.slice(0, report.objectives).flatMap((_, i, all) => [...all.keys()].slice(i + 1).map((j) => [i, j]));
  return section("The front", "Orange points are beaten by no other.", grid(420, pairs.map(([i, j]) => {
    const place = (row) => [row.scores[i], row.scores[j]];
    return card(null, chart("scatter", [dots("", report.leading.map(place), COLOURS[1], 4), ...evaluationDots(place)],
      { x: report.scores[i], y: report.scores[j], legend: false }));
  }), true));
}

function parameterAxis({ type, low, high, log, choices }) {
  if (low === high && type !== "choice") return {};
  if (type !== "choice") return { min: low, max: high, ...(log ? LOG_AXIS : {}) };
  return { min: -0.5, max: high + 0.5, ticks: { callback: (index) => choices[index].slice(0, 20) },
           afterBuildTicks: (axis) => { axis.ticks = choices.map((_, value) => ({ value })); } };
}

function parametersSection() {
  const yAxis = valueAxis(report.drawn.map(valueOf));
  return section("The parameters", `Each against ${report.scores[0]}. The others vary too, so the ${goal} dots say most.`,
    grid(340, report.space.map((parameter, i) => card(parameter.name,
      chart("scatter", evaluationDots((row) => [row.values[i], valueOf(row)]), { xAxis: parameterAxis(parameter), yAxis, legend: false })))));
}

function leadingSection() {
  const rows = report.leading.map((row) =>
    [row.number, ...row.scores.map(valueText), ...report.space.map((parameter, i) => shownValue(parameter, row.values[i]))]);
  return rows.length > 0 && section(isFront ? "The front's points" : "The best evaluations",
    report.noisy && "Each is one draw, and the best of many draws are lucky ones.",
    card(null, table(["evaluation", ...report.scores, ...report.space.map(({ name }) => name)], rows)));
}

document.title = `${report.name} · Ratoon`;
document.querySelector("main").replaceChildren(element("div", "", element("h1", "", report.name),
  element("p", "", `A search for the ${goal} value${isFront ? "s" : ""} of: ${report.command.join(" ")}`),
  tuningHeadline(), recommendationSection() || null,
  report.drawn.length > 0 && [isFront ? frontSection() : progressSection(), parametersSection()],
  leadingSection(),
  report.failures.length > 0 && section("Failures", "They rank last. What each run printed is in the folder output.",
    card(null, table(["cause", "count", "first in evaluation"], report.failures)))));
drawCharts();
