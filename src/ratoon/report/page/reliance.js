
// What the model relies on.

const MOST_IMPORTANCES = 12, MOST_EFFECTS = 6, MOST_EFFECT_LINES = 5, MOST_CLASSES_IN_RULE = 3;
const KINDS = { column: "Columns", channel: "Channels", colour: "Colours", stretch: "Stretches of time", region: "Regions" };

// Each region is shaded by its share. A spectrogram's first band is its lowest.
function regionMap(regions) {
  const [height, width] = [1, 3].map((side) => Math.max(...regions.map(({ box }) => box[side])));
  const most = Math.max(1e-9, ...regions.map(({ share }) => share)), isSound = report.input === "sound";
  const node = element("div", "regions", regions.map(({ name, share, box: [top, bottom, left, right] }) => {
    const cell = Object.assign(element("div", "", percent(share, 0)), { title: name });
    Object.assign(cell.style, { [isSound ? "bottom" : "top"]: percent(top / height), height: percent((bottom - top) / height),
      left: percent(left / width), width: percent((right - left) / width), background: `rgba(46,139,87,${0.75 * share / most})` });
    return cell;
  }));
  return [node, note("Each one's share of the rise in loss.", isSound && " Time runs to the right, and pitch upwards.")];
}

function importanceCards({ importances, has_targets: hasTargets }) {
  const lost = (drop) => isRegression ? signed(-drop) : `${signed(Math.round(-1000 * drop) / 10)} pt`;
  return Object.entries(KINDS).map(([kind, title]) => {
    const all = importances.filter((entry) => entry.kind === kind);
    if (all.length < 2 && kind !== "column" || all.length === 0) return null;
    if (kind === "region") return card(title, regionMap(all));
    const shown = kind === "stretch" ? all.sort((a, b) => a.index - b.index) : all.slice(0, MOST_IMPORTANCES);
    const score = isRegression ? "R squared" : hasTargets ? "accuracy" : "agreement with its own answers";
    return card(title, bars(shown.map(({ name, share, drop }) => [name, share, `${percent(share, 0)}, ${lost(drop)}`])),
                note(`Each one's share of the rise in loss, and the change in ${score}.`,
                     all.length > shown.length && ` ${number(all.length - shown.length)} more matter less.`));
  });
}

// Of many classes, those that the column moves most.
function effectCard({ column, values, numbers, answers }) {
  const series = answers[0].map((_, c) => ({ c, ys: answers.map((row) => row[c]) }));
  const reach = ({ ys }) => Math.max(...ys) - Math.min(...ys);
  const shown = series.length === 2 ? [series[report.positive]]
    : series.sort((a, b) => reach(b) - reach(a)).slice(0, MOST_EFFECT_LINES).sort((a, b) => a.c - b.c);
  const name = ({ c }) => report.classes[c] ?? "prediction";
  const colour = ({ c }, i) => COLOURS[series.length === 2 ? 0 : series.length <= COLOURS.length ? c : i];
  const title = isRegression ? "prediction" : shown.length > 1 ? "probability" : `probability of ${name(shown[0])}`;
  const valueAxis = isRegression ? {} : { min: 0, ...SHARE_AXIS };
  if (numbers.length > 0) {
    return card(column, chart("line", shown.map((each, i) => line(name(each), zip(numbers, each.ys), colour(each, i), { pointRadius: 1.5 })), { y: title, xAxis: { bounds: "ticks", ticks: { maxTicksLimit: 6, maxRotation: 0 } }, yAxis: valueAxis }));
  }
  const sets = shown.map((each, i) => ({ label: name(each), data: each.ys, backgroundColor: colour(each, i) }));
  const labels = values.map((value) => value.length > 22 ? `${value.slice(0, 21)}…` : value);
  return card(column, chart("bar", sets, { labels, indexAxis: "y", x: title, xAxis: valueAxis, yAxis: { ticks: { autoSkip: labels.length > 14 } } }));
}

const commonDivisor = (a, b) => b ? commonDivisor(b, a % b) : Math.abs(a);

function ruleEffect(adds, most) {
  if (isRegression) return `${adds[0] > 0 ? "+" : ""}${number(adds[0])}`;
  if (adds.length === 2) return `${signed(Math.abs(adds[1] - adds[0]))} for ${report.classes[Number(adds[1] > adds[0])]}`;
  const named = [...adds.entries()].filter(([, points]) => points !== 0).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  return named.slice(0, most).map(([c, points]) => `${report.classes[c]}:\u00a0${signed(points)}`).join(", ")
    + (named.length > most ? ",\u00a0…" : "");
}

// Only the ratios of points matter, so a scorecard's are shown as the small whole numbers that evolved.
function rulesPart({ rules, base, rule_count: count, rows, rows_source: source }) {
  const isWhole = count === rules.length, listed = base?.some(Boolean) && isWhole ? [{ text: "always", adds: base, rows }, ...rules] : rules;
  const isGraded = rules.some((rule) => rule.is_graded), points = listed.flatMap((rule) => rule.adds);
  const divisor = !isRegression && !isGraded && points.every(Number.isInteger) && points.reduce(commonDivisor, 0) || 1;
  const told = [count > rules.length && `${rules.length} of ${number(count)}.`, isGraded && "A rule marked ~ holds by degrees, and its mean is shown."];
  const head = ["when", isRegression ? "it adds" : "points", `holds on, of ${counted(rows, source === "given" ? unit : `${source} ${unit}`)}`];
  return rules.length > 0 && part(isWhole ? "Its rules" : "Its strongest rules", told.filter(Boolean).join(" "), card(null, table(head, listed.map((rule) =>
    [rule.text, `${rule.is_graded ? "~\u00a0" : ""}${ruleEffect(rule.adds.map((each) => each / divisor), isWhole ? Infinity : MOST_CLASSES_IN_RULE)}`, rule.rows]), "wordy")));
}

function evidencePart({ evidence }) {
  if (!evidence) return element("p", "hint", "Add --data for the evidence for and against each class.");
  const higher = { columns: "a higher value, or that category,", picture: "a brighter pixel", sound: "a louder sound", signal: "a higher value" }[report.input];
  const explanation = isRegression ? `Orange: ${higher} goes with a higher prediction. Blue: with a lower one.`
    : `Orange: ${higher} speaks for the class. Blue: it speaks against it.`;
  const more = report.classes.length > evidence.length ? ` These are the first ${evidence.length} classes.` : "";
  return part("Evidence for and against", explanation + more, inputGrid(evidence, (i) => report.classes[i]));
}

function relianceSection() {
  const { reliance } = report, code = (text) => card(null, element("pre", "", text));
  const rows = reliance.source === "made-up" ? "made-up examples, which tell only what the model could do; add --data for real ones"
    : counted(reliance.shuffled_rows, reliance.source === "given" ? unit : `${reliance.source} ${unit}`);
  const flattered = reliance.source === "training" || reliance.source === "given" && shownSet().isFlattered
    ? " It has learned from those, so noise may seem to matter." : "";
  return section("What it relies on", `Each part was shuffled among ${rows}.${flattered}`,
    grid(340, importanceCards(reliance), true),
    part("What the main columns do", "The mean answer if every row had that value.", grid(340, reliance.effects.slice(0, MOST_EFFECTS).map(effectCard))),
    rulesPart(reliance), evidencePart(reliance),
    reliance.listing && folded("The whole model, as Python", code(reliance.listing)),
    reliance.strands && folded("The code of its strongest strands", code(reliance.strands.join("\n"))),
    reliance.first_layer && folded("First-layer weights", element("p", "", `${reliance.first_layer.length} of ${reliance.units} units. Orange is positive, and blue negative.`),
                                   inputGrid(reliance.first_layer, (i) => `unit ${i}`)));
}
