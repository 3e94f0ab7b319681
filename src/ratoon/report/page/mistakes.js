
// Where the model is wrong.

const MOST_CLASSES_IN_MATRIX = 30, MOST_CONFUSIONS = 8;

function confusionTable({ classes, confusion }) {
  const labels = classes.map((entry) => entry.label);
  const node = table(["true ↓   predicted →", ...labels, "recall", "precision"], confusion.map((row, i) =>
    [labels[i], ...row.map((count) => count || ""), percent(classes[i].recall), percent(classes[i].precision)]), "matrix");
  const rows = node.querySelectorAll("tr");
  confusion.forEach((row, i) => row.forEach((count, k) => {
    const strength = 0.6 * Math.sqrt(count / (classes[i].examples || 1));
    rows[i + 1].children[k + 1].style.background = `rgba(${i === k ? "46,139,87" : "217,102,43"},${strength})`;
  }));
  return node;
}

function commonestConfusions({ classes, confusion }) {
  const pairs = confusion.flatMap((row, i) => row.map((count, k) => [i, k, count])).filter(([i, k, count]) => i !== k && count > 0);
  const rows = pairs.sort((a, b) => b[2] - a[2]).slice(0, MOST_CONFUSIONS).map(([i, k, count]) =>
    [classes[i].label, classes[k].label, count, percent(count / classes[i].examples)]);
  return rows.length > 0 && card("The commonest", table(["true", "predicted", `${unit}s`, "of the true class"], rows, "plain"));
}

const sure = (chance) => chance === undefined ? "" : chance > 0.99 ? ">99%" : percent(chance, 0);

// The cells that did most for the wrong answer are marked.
function mistakesTable({ columns, worst }) {
  const head = ["where", "true", "predicted", isRegression ? "error" : "sure", "misled by"];
  const node = table([...head, ...columns], worst.map(({ place, actual, predicted, chance, error, cells, reasons }) =>
    [place, actual, predicted, isRegression ? signed(error ?? NaN) : sure(chance), reasons.join(", "), ...cells]), "plain");
  const rows = node.querySelectorAll("tr");
  worst.forEach(({ reasons }, i) => columns.forEach((name, k) => {
    if (reasons.includes(name)) rows[i + 1].children[head.length + k].className = "marked";
  }));
  return card(null, node);
}

function mistakeCard({ place, actual, predicted, chance, input }) {
  const said = (name, value) => element("div", "said", `${name}: `, element("b", "", value));
  return card(null, inputView(input), said("true", actual), said("predicted", predicted),
              chance !== undefined && note(`${sure(chance)} sure`), note(place));
}

function worstMistakes() {
  const { mistakes } = report;
  if (!mistakes) return element("p", "hint", "Add --data to see the worst of them.");
  if (mistakes.worst.length === 0) return element("p", "hint", "It makes none here.");
  const order = isRegression ? "The largest errors." : "Those that give the true class the least chance, with room for several kinds of confusion.";
  return mistakes.columns ? part("The worst", `${order} Marked cells did most for the wrong answer.`, mistakesTable(mistakes))
    : part("The worst", order, grid(cardWidth(mistakes.worst[0].input), mistakes.worst.map(mistakeCard)));
}

function rejectionsCard(labels) {
  return card("Rejected, by true label", table(["true", `${unit}s`, "rejected", "should be"], labels.map((entry) =>
    [entry.label, entry.examples, percent(entry.rejected), entry.is_novel ? "rejected" : "accepted"]), "plain"));
}

function mistakesSection() {
  const shown = shownSet();
  if (!shown) return null;
  if (report.kind === "function") {
    const wrong = scoredSets().filter((set) => set.failures > 0);
    return section("Its mistakes", "", wrong.length > 0 && card(null, table(["on", "wrong", "the first, by line"],
      wrong.map((set) => [set.rows, set.failures, set.lines?.join(", ")]), "plain")));
  }
  const count = shown.confusion?.length ?? 0, rejections = (report.scores.given ?? shown).labels;
  if (!isRegression && count === 0 && !rejections?.length) return null;
  return section("Its mistakes", onSet(shown), element("div", "row",
    count > 0 && count <= MOST_CLASSES_IN_MATRIX && card("Confusion: rows are the true class", confusionTable(shown),
      shown.unanswered > 0 && note(`${counted(shown.unanswered, unit)} got no class, and count as wrong.`)),
    count > 3 && commonestConfusions(shown),
    rejections?.length > 0 && rejectionsCard(rejections)),
    (report.mistakes || !report.data && report.classes.length !== 1) && worstMistakes());
}
