
// How good the model is.

const METRICS = {
  accuracy: report.kind === "function" ? "exactly right" : "accuracy", balanced_accuracy: "balanced accuracy",
  accuracy_of_accepted: "accuracy on those accepted", f1: report.classes?.length > 2 ? "mean F1 of the classes" : "F1", auc: "AUC",
  recall_at_precision: "recall at the precision", cost: "mean cost", r2: "R squared", rmse: "RMSE", mae: "mean absolute error",
  novel_rejected: "of novel examples rejected", false_alarms: "of known examples rejected", novelty_auc: "AUC of novelty", rejected: "rejected",
};
const isShare = (key) => /accuracy|recall|rejected|alarms/.test(key);
const unit = report.kind === "function" ? "case" : report.windows ? "window" : report.input === "columns" ? "row" : "example";

function metricText(key, value, examples = 0) {
  if (typeof value !== "number") return "";
  return isShare(key) ? percent(value, examples > 2000 ? 2 : 1) : /f1|auc|r2/.test(key) ? value.toFixed(3) : number(value);
}

function intervalText(key, { intervals, examples }) {
  return intervals[key]?.map((end) => metricText(key, end, examples)).join(" to ");
}

// Every set of examples that the model has been scored on, the most telling first.
function scoredSets() {
  const { given, held_out, test, validation, training } = report.scores ?? {}, folds = report.summary?.folds;
  const set = (scores, kind, after = "", caveat = "") => scores && {
    ...scores, rows: `${counted(scores.examples, `${kind} ${unit}`.trim())}${after}`,
    caveat: scores.trained_on ? `It was trained on about ${number(scores.trained_on)} of them, which flatters the scores.` : caveat,
    isFlattered: Boolean(scores.trained_on) || scores === training,
  };
  const steered = "They also ended the search, so they may flatter it a little.";
  const sets = [
    set(given, "", ` of ${report.data}`),
    set(test, "test"),
    folds && set({ examples: folds.examples.reduce((a, b) => a + b), [folds.metric]: folds.mean, intervals: { [folds.metric]: [folds.low, folds.high] } },
                 "", ` in ${folds.scores.length} folds`, "Each fold was scored by a model that was trained without it."),
    set(held_out, "held-out", ` of ${report.data}`, steered),
    !held_out && set(validation, "validation", "", validation?.by_twins ? "Each was scored by a twin of the model that had not learned from it." : steered),
    set(training, "training", "", "It was trained on them, which flatters the scores."),
  ].filter(Boolean);
  return [...sets.filter((each) => !each.isFlattered), ...sets.filter((each) => each.isFlattered)];
}

// The one that the views of examples are about.
function shownSet() {
  const { given, held_out } = report.scores, sets = scoredSets(), shown = held_out ?? given;
  return shown ? sets.find((set) => set.intervals === shown.intervals) : sets.find((set) => set.confusion) ?? sets[0];
}

const onSet = ({ rows, isFlattered, caveat }) => `On ${rows}.${isFlattered ? ` ${caveat}` : ""}`;

function baseline({ classes, examples }) {
  const commonest = classes?.reduce((a, b) => b.examples > a.examples ? b : a);
  return commonest && figure(percent(commonest.examples / examples), `accuracy of always answering “${commonest.label}”`);
}

function intervalNote({ clusters }) {
  return clusters ? `The ${unit}s are from only ${number(clusters[0])} ${clusters[1]}, and the intervals allow for that.`
    : report.windows ? "The intervals count windows as independent, so the true ones are wider." : "";
}

function twoClassCards({ positive, roc, precision_recall, average_precision, calibration }, { confusion, classes, examples, auc }) {
  const { label, precision, recall } = classes[positive], whole = { min: 0, max: 1, ...SHARE_AXIS };
  const alarms = confusion[1 - positive][positive] / classes[1 - positive].examples, rate = classes[positive].examples / examples;
  const square = (lines, x, y) => chart("line", lines, { x, y, xAxis: whole, yAxis: whole, size: "tall" });
  const curve = (points, more) => line("", points, COLOURS[0], { clip: 4, pointRadius: 0, ...more });
  return [
    card(`ROC curve: AUC ${metricText("auc", auc)}`,
         square([dots("its answers", [[alarms, recall]], COLOURS[1]), curve(roc), guide("chance", [[0, 0], [1, 1]])], "false positive rate", "true positive rate")),
    card(`Precision-recall curve: area ${average_precision.toFixed(3)}`,
         square([dots("its answers", [[recall, precision]], COLOURS[1]), curve([[0, precision_recall[0][1]], ...precision_recall], { stepped: "after" }),
                 guide("chance", [[0, rate], [1, rate]])], "recall", "precision")),
    card("Calibration curve",
         square([{ ...curve(calibration, { pointRadius: 3 }), label: "with 95% intervals" }, guide("perfect", [[0, 0], [1, 1]]),
                 ...calibration.map(([x, , low, high]) => line("", [[x, low], [x, high]], `${COLOURS[0]}66`, { pointRadius: 0 }))],
                `predicted probability of ${label}`, `true share of ${label}`)),
  ];
}

function regressionCards({ predictions }) {
  const values = predictions.flat().filter((value) => value !== null), ends = [Math.min(...values), Math.max(...values)];
  const cloud = (points) => dots("", points, `${COLOURS[0]}${predictions.length > 300 ? "55" : "aa"}`, 2.5);
  const xAxis = { bounds: "ticks" };
  return [
    card("Predicted against actual", chart("line", [guide("perfect", zip(ends, ends)), cloud(predictions)], { x: "actual", y: "predicted", xAxis, size: "tall" })),
    card("Error against predicted", chart("line", [cloud(predictions.map(([actual, predicted]) => [predicted, predicted - actual]))],
                                          { x: "predicted", y: "predicted less actual", xAxis, size: "tall" })),
  ];
}

function curvesPart() {
  const { curves } = report, shown = shownSet();
  if (!curves) return null;
  const about = curves.roc ? ` The positive class is “${report.classes[curves.positive]}”.` : "";
  return part(curves.roc ? "At any threshold" : "Across the range", onSet(shown) + about,
              grid(300, curves.roc ? twoClassCards(curves, shown) : regressionCards(curves), true));
}

function scoresSection() {
  const sets = scoredSets(), [best] = sets;
  if (!best) return section("How good it is", "", note("No scores lie beside this model. Add --data to score it."));
  const metricsOf = (set) => Object.keys(METRICS).filter((key) => typeof set[key] === "number");
  const keys = metricsOf(best).sort((a, b) => (b === report.metric) - (a === report.metric));
  const figures = keys.map((key) => figure(metricText(key, best[key], best.examples), METRICS[key],
                                           best.intervals[key] && `95% interval ${intervalText(key, best)}`));
  const rows = sets.map((set) => {
    const key = keys[0] in set ? keys[0] : metricsOf(set)[0];
    return [set.rows, `${metricText(key, set[key], set.examples)} ${METRICS[key] ?? ""}`, intervalText(key, set), set.caveat];
  });
  const notes = (best.notes ?? []).map((text) => element("p", "hint", `Note: ${text}`));
  const unscored = Object.values(best.unknown_labels ?? {}).reduce((a, b) => a + b, best.unlabelled ?? 0);
  const told = [`On ${best.rows}.`, best.caveat, intervalNote(best), unscored > 0 && `${number(unscored)} more have no label that it knows, and are not scored.`];
  const wantsData = !report.data && (isRegression || report.classes?.length === 2);
  return section("How good it is", told.filter(Boolean).join(" "),
                 grid(190, [...figures, baseline(best)], true), ...notes,
                 sets.length > 1 && card(null, table(["on", "score", "95% interval", ""], rows, "wordy")),
                 curvesPart(), wantsData && element("p", "hint", `Add --data for ${isRegression ? "predicted against actual values" : "the ROC, precision-recall and calibration curves"}.`));
}
