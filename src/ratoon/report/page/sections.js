
const report = JSON.parse(document.getElementById("report").textContent);
const isRegression = report.classes?.length === 0 || report.sweep?.metric === "rmse";
const isShare = (key) => /accuracy|f1|recall/.test(key);

// Each chart shows those of its columns that the history has.
const HISTORY_CHARTS = [
  [isRegression ? "R squared" : "Accuracy", ["validation_accuracy", "batch_accuracy"]],
  ["Loss", ["validation_loss", "batch_loss", "pair_loss", "duel_loss"]],
  ["Diversity", ["diversity", "diversity_euclidean"]],
  ["Diversity in angle and size", ["diversity_cosine", "diversity_joint"]],
  ["Size in bytes", ["bytes"]],
  ["Maps", ["maps", "maps_born", "maps_died"]],
  ["Mutation size", ["mutation_intensity"]],
  ["Edits from the right outputs", ["edits"]],
];

function columnLines(history, x, keys) {
  const present = keys.filter((key) => history[key]?.some((value) => value !== null));
  const name = (key) => isRegression ? words(key).replace("accuracy", "R squared") : words(key);
  return present.map((key, i) => line(name(key), history[x], history[key], COLOURS[i]));
}

function scored() {
  const { summary } = report;
  if (report.evaluation) return [report.evaluation, report.data];
  const key = ["test", "validation", "training"].find((name) => summary?.[name]);
  return key ? [summary[key], `${key} data`] : [];
}

function headline() {
  const [scores, source] = scored(), { summary, evolved } = report;
  const metrics = ["accuracy", "rmse", "r2", "auc", "cost", "recall_at_precision"].filter((key) => scores?.[key] !== undefined);
  const figures = [
    ...metrics.map((key) => [isShare(key) ? percent(scores[key]) : number(scores[key]),
                             `${words(key)} on ${number(scores.examples)} examples of ${source}`]),
    scores?.trained_on && [`about ${number(scores.trained_on)}`, "of those examples are training rows, which flatter the scores"],
    evolved?.bytes && [number(evolved.bytes), `bytes in ${number(evolved.strands)} strands`],
    evolved?.weights && [number(evolved.weights), "weights"],
    summary && [`${number(summary.seconds)} s`, `${number(summary.generations)} generations; stopped: ${summary.stopped}`],
  ];
  return grid(160, figures.filter(Boolean).map(([value, text]) => card(null, element("div", "figure", value), note(text))));
}

function historySection() {
  if (!report.history) return element("p", "", "No run folder lies beside this model, so there is no history.");
  const cards = HISTORY_CHARTS.flatMap(([title, keys]) => ["generation", "seconds"].map((x) => {
    const lines = columnLines(report.history, x, keys);
    return lines.length > 0 && card(title, chart("line", lines, { x }));
  }));
  return section("The run", "Each measure over generations, and over time.", grid(420, cards));
}

function confusionTable({ classes, confusion }) {
  const labels = classes.map((entry) => entry.label);
  const node = table(["true \\ predicted", ...labels, "recall", "precision"], confusion.map((row, i) =>
    [labels[i], ...row.map((count) => count || ""), percent(classes[i].recall), percent(classes[i].precision)]));
  const rows = node.querySelectorAll("tr");
  confusion.forEach((row, i) => row.forEach((count, k) => {
    const strength = 0.6 * Math.sqrt(count / (classes[i].examples || 1));
    rows[i + 1].children[k + 1].style.background = `rgba(${i === k ? "46,139,87" : "217,102,43"},${strength})`;
  }));
  return node;
}

function mistakesSection() {
  const [scores, source] = scored(), mistakes = report.mistakes ?? [];
  const cards = mistakes.map(({ place, actual, predicted, chance, input, cells }) => card(null,
    input && inputView(input),
    element("h3", "", `${actual}, not ${predicted}`),
    chance !== undefined && note(`${Math.round(100 * chance)}% sure`),
    note(place),
    cells && note(cells.map(([name, value]) => `${name}: ${value ?? ""}`).join(" · "))));
  const hint = report.mistakes ? "Under the matrix are the worst, each with its true answer first." : "Add --data to see the worst of them.";
  return section("Mistakes", `On ${source}. ${hint}`, scores?.confusion && card("Confusion", confusionTable(scores)),
                 grid(mistakes[0]?.input?.pixels ? 124 : 260, cards));
}

function programSections({ reads, strides, top }) {
  const fates = ["born", "died", "rewired", "reweighted", "dead", "neutral", "worse", "better"];
  const lines = report.history ? columnLines(report.history, "generation", fates) : [];
  const loops = { data: strides.map(([, count]) => count), backgroundColor: COLOURS[0] };
  return [
    section("What each class reads", "Inputs by how much the strands that read them vote for the class.",
            inputGrid(reads, (i) => reads.length > 1 ? report.classes[i] : report.classes.join(" or ") || "the value")),
    section("The strands that matter most",
            report.evaluation ? "By how much their votes vary over the data." : "By the size of their votes.",
            top && card(null, element("pre", "", top.join("\n")))),
    section("What evolution did", "The machine is never told the width of a picture, so strides carry it.", grid(420, [
      strides.length > 0 && card("Loop strides", chart("bar", [loops], { x: "stride", y: "loops", labels: strides.map(([stride]) => stride) })),
      lines.length > 0 && card("What mutations did", chart("line", lines, { x: "generation", y: report.members ? "share of offspring" : "share of hill climbs" })),
    ])),
  ];
}

function spreadChart({ generation, quartiles, on }) {
  const band = (i, colour, fill) => line(["lowest", "lower quarter", "median", "upper quarter", "highest"][i],
    generation, quartiles[i], colour, { fill, borderWidth: i === 2 ? 2 : 0 });
  const lines = [band(2, COLOURS[0]), band(1, "#1f6fb255"), band(3, "#1f6fb255", "-1"), band(0, "#1f6fb222"), band(4, "#1f6fb222", "-1")];
  return chart("line", lines, { x: "generation", y: `${on} accuracy`, legend: false, range: { min: 0, max: 1 } });
}

function membersSection(runs) {
  const points = runs.flatMap(([, members]) => members.points);
  return section("The population", "The median member, the middle half, and all members.", grid(340, [
    ...runs.map(([name, members]) => card(name, spreadChart(members))),
    points.length > 0 && card("Batch accuracy against test accuracy", scatter(points, { x: "batch accuracy", y: "test accuracy" })),
  ]));
}

function networkSections({ first_layer: units, units: count }) {
  const figures = report.summary?.figures ?? {};
  const rivals = [["best member", figures.best_member_accuracy], ["mean weights", figures.mean_weights_accuracy],
                  ["vote of all members", figures.vote_accuracy]].filter(([, value]) => value !== undefined);
  return [
    section("First-layer weights", `${units.length} of ${count} units. Orange is positive, and blue negative.`,
            inputGrid(units, (i) => `unit ${i}`)),
    section("The population", "A GA is shown by some members, and an evolution strategy by its centre.", grid(420, [
      report.population && card("In its first two principal components", scatter(report.population, { x: "first", y: "second" })),
      rivals.length > 0 && card("The vote against the best member", table(["the last generation", "validation accuracy"],
        rivals.map(([name, value]) => [name, percent(value)]))),
    ])),
  ];
}

// The mean of a cell's replicates, at the generations that the first has.
function meanLine({ name, runs }, key, colour) {
  const series = runs.filter((run) => run.history?.[key]).map(({ history }) => line("", history.generation, history[key]).data);
  if (!series[0]?.length) return null;
  const at = (points, x) => (points.findLast((point) => point.x <= x) ?? points[0]).y;
  const xs = series[0].map((point) => point.x);
  return line(name, xs, xs.map((x) => series.reduce((sum, points) => sum + at(points, x), 0) / series.length), colour);
}

function sweepSections({ metric, cells }) {
  const interval = ([mean, margin] = []) => margin === null || margin === undefined ? number(mean) : `${number(mean)} ± ${Number(margin.toPrecision(2))}`;
  const columns = ["validation", "test", "seconds"].filter((key) => cells.some((cell) => cell.figures?.[key]));
  const rows = cells.map((cell) => [cell.name, ...columns.map((key) => interval(cell.figures[key])), cell.models, cell.failures?.[0]]);
  const charts = HISTORY_CHARTS.flatMap(([, keys]) => keys).map((key) => {
    const lines = cells.map((cell, i) => meanLine(cell, key, COLOURS[i])).filter(Boolean);
    return lines.length > 0 && card(words(key), chart("line", lines, { x: "generation" }));
  });
  const populations = cells.flatMap(({ name, runs }) => runs.map((run, i) =>
    [cells.length > 1 ? `${name}, replicate ${i + 1}` : `Replicate ${i + 1}`, run.members])).filter(([, members]) => members);
  return [
    metric && section("Ranking", `By ${words(metric)} on validation examples: means with 95% confidence intervals.`,
                      card(null, table(["cell", ...columns, "runs", rows.some((row) => row.at(-1)) ? "failure" : ""], rows))),
    section("The runs", "The mean of the replicates of each of the first cells.", grid(420, charts)),
    populations.length > 0 && membersSection(populations),
  ];
}

function modelSections() {
  return [
    headline(), historySection(), report.kind !== "function" && mistakesSection(),
    report.members && membersSection([["Members' accuracy", report.members]]),
    report.source && section("The program", report.signature, card(null, element("pre", "", report.source))),
    ...(report.kind === "program" ? programSections(report.evolved) : report.kind === "network" ? networkSections(report.evolved) : []),
    element("details", "", element("summary", "", "Settings"), card(null, table(null, Object.entries(report.settings)))),
  ];
}

const subject = report.sweep ? "Runs compared" : report.kind === "function" ? "A synthesised function"
  : `An evolved ${report.kind} on ${report.shape.join("×")} bytes, for ${isRegression ? "regression" : `${report.classes.length} classes`}`;
document.title = `${report.name} · Ratoon`;
document.querySelector("main").replaceChildren(element("div", "", element("h1", "", report.sweep?.title || report.name),
  element("p", "", subject), report.sweep ? sweepSections(report.sweep) : modelSections()));
pendingCharts.forEach((draw) => draw());
