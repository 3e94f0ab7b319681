
// How the search went, for one run or a sweep.

// Each chart shows those of its columns that the history has.
const HISTORY_CHARTS = [
  [isRegression ? "R squared" : "Accuracy", ["validation_accuracy", "batch_accuracy"]],
  ["Loss", ["validation_loss", "training_loss", "batch_loss", "pair_loss", "duel_loss"]],
  ["Size in bytes", ["bytes"]],
  ["Rules", ["rules", "conditions"]],
  ["Maps", ["maps", "maps_born", "maps_died"]],
  ["Diversity", ["diversity", "diversity_euclidean"]],
  ["Diversity in angle and size", ["diversity_cosine", "diversity_joint"]],
  ["What mutations did", ["born", "died", "rewired", "reweighted", "dead", "neutral", "worse", "better"]],
  ["Mutation size", ["mutation_intensity"]],
  ["Edits from the right outputs", ["edits"]],
];
// The scale of scores suits what comes after this share of a logarithmic axis.
const WARM_UP = 0.3;

const columnName = (key) => isRegression ? words(key).replace("accuracy", "R squared") : words(key);
const hasColumn = (history, key) => history?.[key]?.some((value) => value !== null);
// Generation 0 has no place on a logarithmic axis.
const pointsOf = (history, x, key) => zip(history[x], history[key]).filter(([at, value], i) => value !== null && at > 0 && history.generation[i] > 0);

// Most of a search's gain comes at once. So time is logarithmic, and the first scores may lie off the chart.
function historyChart(lines, x, key) {
  const points = lines.flatMap((each) => each.data), xs = points.map((point) => point.x);
  const [first, last] = [Math.min(...xs), Math.max(...xs)];
  const later = points.filter((point) => point.x >= first * (last / first) ** WARM_UP).map((point) => point.y);
  const [low, high] = [Math.min(...later), Math.max(...later)], room = (high - low) / 10;
  const isLong = last / first > 20 && high > low;
  const least = isLong ? { min: isRegression ? low - room : Math.max(0, low - room) } : points.every((point) => point.y === low) && !isRegression ? { suggestedMin: 0, suggestedMax: 1 } : {};
  const yAxis = /accuracy/.test(key) ? { ...(isRegression ? {} : SHARE_AXIS), ...least }
    : !/loss/.test(key) || !isLong ? {} : low > 0 && high > 4 * low ? { ...LOG_AXIS, max: high * (high / low) ** 0.1 } : { max: high + room };
  if (yAxis.ticks || "max" in yAxis) yAxis.ticks = { maxTicksLimit: 7, ...yAxis.ticks, includeBounds: false };
  return chart("line", lines, { x, xAxis: last > 4 * first ? LOG_AXIS : {}, yAxis });
}

// `cardsOver` gives the charts for a column of the history, and is called again at each switch.
function switchedCharts(cardsOver) {
  const holder = element("div", "");
  const show = (x) => {
    holder.querySelectorAll("canvas").forEach((canvas) => Chart.getChart(canvas)?.destroy());
    holder.replaceChildren(element("div", "", grid(340, cardsOver(x))));
    buttons.forEach((button) => button.setAttribute("aria-pressed", button.value === x));
  };
  const buttons = [["seconds", "time"], ["generation", "generations"]].map(([value, text]) =>
    Object.assign(element("button", "", text), { value, onclick: () => { show(value); drawCharts(); } }));
  show(report.sweep ? "generation" : "seconds");
  return element("div", "", element("div", "switch", "Over ", buttons), holder);
}

// Each point is [x, y, generation]. Early generations are blue, and late ones orange.
function scatter(points, axes) {
  const ages = [...new Set(points.map((point) => point[2]))].sort((a, b) => a - b);
  const colour = (age) => `hsla(${210 + 175 * ages.indexOf(age) / ages.length}, 70%, 48%, 0.55)`;
  const cloud = { ...dots("", points, GREY, 2.5), backgroundColor: points.map((point) => colour(point[2])) };
  return [chart("scatter", [cloud], { ...axes, xAxis: { bounds: "ticks" } }), note("Early generations are blue, and late ones orange.")];
}

function spreadChart({ generation, quartiles, on }) {
  const band = (i, colour, fill) => line(["lowest", "lower quarter", "median", "upper quarter", "highest"][i],
    zip(generation, quartiles[i]), colour, { fill, borderWidth: i === 2 ? 2 : 0 });
  const lines = [band(2, COLOURS[0]), band(1, "#1f6fb255"), band(3, "#1f6fb255", "-1"), band(0, "#1f6fb222"), band(4, "#1f6fb222", "-1")];
  return chart("line", lines, { x: "generation", y: `${on} accuracy`, legend: false, yAxis: { min: 0, max: 1, ...SHARE_AXIS } });
}

function membersPart(runs) {
  const points = runs.flatMap(([, members]) => members.points);
  return part("The population", "The median member, the middle half, and all members.", grid(340, [
    ...runs.map(([name, members]) => card(name, spreadChart(members))),
    points.length > 0 && card("Batch accuracy against test accuracy", scatter(points, { x: "batch accuracy", y: "test accuracy" })),
  ]));
}

function networksPart() {
  const figures = report.summary?.figures ?? {};
  const rivals = [["best member", figures.best_member_accuracy], ["mean weights", figures.mean_weights_accuracy],
                  ["vote of all members", figures.vote_accuracy]].filter(([, value]) => value !== undefined);
  return part("The population", "A GA is shown by some members, and an evolution strategy by its centre.", grid(340, [
    report.population && card("In its first two principal components", scatter(report.population, { x: "first", y: "second" })),
    rivals.length > 0 && card("The vote against the best member", table(["the last generation", "validation accuracy"],
      rivals.map(([name, value]) => [name, percent(value, 2)]))),
  ]));
}

function stridesPart() {
  const strides = report.reliance?.strides ?? [], loops = { data: strides.map(([, count]) => count), backgroundColor: COLOURS[0] };
  return strides.length > 1 && part("Loop strides", "The machine is never told the width of a picture, so strides carry it.",
    grid(340, [card(null, chart("bar", [loops], { x: "stride", y: "loops", labels: strides.map(([stride]) => stride) }))]));
}

function searchSection() {
  const { history, summary } = report;
  if (!history) return section("The search", "", note("No run folder lies beside this model, so there is no history."));
  const cardsOver = (x) => HISTORY_CHARTS.map(([title, keys]) => {
    const lines = keys.filter((key) => hasColumn(history, key)).map((key, i) => line(columnName(key), pointsOf(history, x, key), COLOURS[i]));
    return lines.some((each) => each.data.length > 1) && card(title, historyChart(lines, x, keys[0]));
  });
  return section("The search", summary && `${counted(summary.generations, "generation")} in ${Number(summary.seconds.toPrecision(3))} s; stopped: ${summary.stopped}.`,
                 history.generation.at(-1) > 1 ? switchedCharts(cardsOver) : note("That is too few for a chart."), stridesPart(), report.members && membersPart([["Members' accuracy", report.members]]), networksPart());
}

// The mean of a cell's replicates, at the points that the first has.
function meanLine({ name, runs }, x, key, colour) {
  const series = runs.filter((run) => hasColumn(run.history, key)).map(({ history }) => pointsOf(history, x, key)).filter((points) => points.length > 0);
  if (series.length === 0) return null;
  const at = (points, place) => (points.findLast((point) => point[0] <= place) ?? points[0])[1];
  return line(name, series[0].map(([place]) => [place, series.reduce((sum, points) => sum + at(points, place), 0) / series.length]), colour);
}

function sweepSections({ metric, cells }) {
  const interval = ([mean, margin] = []) => margin === null || margin === undefined ? number(mean) : `${number(mean)} ± ${Number(margin.toPrecision(2))}`;
  const columns = ["validation", "test", "seconds"].filter((key) => cells.some((cell) => cell.figures?.[key]));
  const rows = cells.map((cell) => [cell.name, ...columns.map((key) => interval(cell.figures[key])), cell.models, cell.failures?.[0]]);
  const keys = HISTORY_CHARTS.filter(([title]) => title !== "What mutations did").flatMap(([, own]) => own);
  const cardsOver = (x) => keys.map((key) => {
    const lines = cells.map((cell, i) => meanLine(cell, x, key, COLOURS[i])).filter(Boolean);
    return lines.length > 0 && card(columnName(key), historyChart(lines, x, key));
  });
  const populations = cells.flatMap(({ name, runs }) => runs.map((run, i) =>
    [cells.length > 1 ? `${name}, replicate ${i + 1}` : `Replicate ${i + 1}`, run.members])).filter(([, members]) => members);
  return [
    metric && section("Ranking", `By ${words(metric)} on validation examples: means with 95% confidence intervals.`,
                      card(null, table(["cell", ...columns, "runs", rows.some((row) => row.at(-1)) ? "failure" : ""], rows))),
    section("The runs", "The mean of the replicates of each of the first cells.", switchedCharts(cardsOver),
            populations.length > 0 && membersPart(populations)),
  ];
}
