#include <cmath>
#include <numeric>

#include "ratoon/language/strand_writer.h"
#include "ratoon/report/influence.h"
#include "ratoon/report/views.h"

namespace ratoon {
namespace {

constexpr size_t kLongestSide = 48, kLongestCurve = 400, kMostNamed = 10;
constexpr size_t kMostPictures = 64, kMostStrands = 12, kMostStrides = 12, kMostMistakes = 24;
constexpr size_t kLongestListing = 4000, kMostCellsShown = 24;

std::vector<size_t> highest_first(std::span<const double> values, size_t count) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return std::isnan(values[i]) ? 0 : std::abs(values[i]);
  });
  order.resize(std::min(count, order.size()));
  return order;
}

// Large pictures are shrunk by taking the mean of each square.
Json picture_view(std::span<const double> values, const Shape& shape, bool is_signed) {
  const size_t depth = values.size() / (shape[0] * shape[1]),
               channels = depth == 3 && !is_signed ? 3 : 1;
  const size_t step = divide_rounding_up(std::max(shape[0], shape[1]), kLongestSide);
  const size_t height = divide_rounding_up(shape[0], step),
               width = divide_rounding_up(shape[1], step);
  std::vector<double> sums(height * width * channels), counts(sums.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t pixel = i / depth,
                 at = (pixel / shape[1] / step * width + pixel % shape[1] / step) * channels +
                      i % channels;
    sums[at] += values[i];
    ++counts[at];
  }
  double largest = 1e-30;
  for (size_t i = 0; i < sums.size(); ++i)
    largest = std::max(largest, std::abs(sums[i] /= counts[i]));
  std::string hex;
  for (const double value : sums)
    hex +=
        fmt::format("{:02x}", std::lround(is_signed ? 128 + 127 * value / largest : value) & 255);
  return {{"height", height}, {"width", width}, {"signed", is_signed}, {"pixels", hex}};
}

Json cells_view(const Dataset& data, size_t row) {
  Json cells = Json::array();
  for (size_t i = 0; i < data.table.columns.size() && cells.size() < kMostCellsShown; ++i) {
    const Column& column = data.table.columns[i];
    if (i == data.target_column) continue;
    cells.push_back({column.name, column.texts.empty()
                                      ? Json(rounded(column.cells[row]))
                                      : Json(column.texts[column.code(row)].substr(0, 80))});
  }
  return cells;
}

}  // namespace

Json input_view(std::span<const double> values, const Schema& schema, bool is_signed) {
  constexpr size_t kFewestColumns = 7;
  // A signal shows its channels one after another: their values, or the sum over their planes.
  std::vector<double> channels;
  if (const std::optional<Planes>& planes = schema.encoding.planes) {
    const size_t length = planes->signal.length;
    channels.resize(planes->signal.channels * length);
    for (size_t i = 0; i < values.size(); ++i) {
      if (is_signed || planes->order(i / length) == 0)
        channels[i / length / planes->per_channel() * length + i % length] += values[i];
    }
    values = channels;
  } else if (schema.shape.size() > 2 ||
             (schema.shape.size() == 2 && schema.shape[1] >= kFewestColumns)) {
    return picture_view(values, schema.shape, is_signed);
  }
  Json view;
  if (schema.is_table() || values.size() <= kMostNamed) {
    for (const size_t i : highest_first(values, kMostNamed)) {
      const std::string name = schema.is_table() ? schema.encoding.name(schema.encoding.inputs[i])
                                                 : fmt::format("byte {}", i);
      view["bars"].push_back({name, rounded(values[i])});
    }
    return view;
  }
  const size_t step = divide_rounding_up(values.size(), kLongestCurve);
  for (size_t i = 0; i < values.size(); i += step) {
    const auto part = values.subspan(i, std::min(step, values.size() - i));
    view["curve"].push_back(
        rounded(std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(part.size())));
  }
  return view;
}

Json evolved_view(const ProgramModel& model, const Schema& schema, const Examples& examples) {
  const Program program(model.bytecode);
  auto [importance, reads] = find_influence(program, schema.width(), schema.outputs(),
                                            std::min(schema.outputs(), kMostPictures), examples);
  std::map<int32_t, double> loops_by_stride;
  for (size_t index = 0; index < importance.size(); ++index) {
    const Strand strand = program.strand(index);
    for (const Instruction& in : strand.code) {
      if (is_counted(in.op)) ++loops_by_stride[in.b];
    }
  }

  Json view = {
      {"bytes", model.bytecode.size()}, {"strands", importance.size()}, {"strides", Json::array()}};
  if (reads.size() == 2) reads.pop_back();  // What speaks for one class speaks against the other.
  for (const std::vector<double>& values : reads)
    view["reads"].push_back(input_view(values, schema, true));
  std::vector<std::pair<int32_t, double>> strides(loops_by_stride.begin(), loops_by_stride.end());
  std::ranges::stable_sort(strides, std::greater(), [](const auto& entry) { return entry.second; });
  strides.resize(std::min(strides.size(), kMostStrides));
  view["strides"] = strides;
  std::vector<size_t> numbers(importance.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  const Legend legend{schema.byte_shape(), schema.input_names(), schema.classes};
  for (const size_t index : highest_first(importance, kMostStrands)) {
    view["top"].push_back(write_strand(program, index, numbers, legend).substr(0, kLongestListing));
  }
  return view;
}

Json evolved_view(const NetworkModel& model, const Schema& schema, const Examples& /*examples*/) {
  const Layer& first = model.network.layers().front();
  Json view = {{"weights", model.weights.size()}, {"units", first.outputs}};
  const Schema unpacked = schema.unpacked();
  for (size_t unit = 0; unit < std::min(first.outputs, kMostPictures); ++unit) {
    std::vector<double> weights(first.inputs);
    for (size_t i = 0; i < weights.size(); ++i)
      weights[i] = model.weights[i * first.outputs + unit];
    view["first_layer"].push_back(input_view(weights, unpacked, true));
  }
  return view;
}

Json mistakes_view(const Model& model, const Dataset& data, const Examples& examples,
                   Workers& workers) {
  const Schema& schema = model.schema;
  const Answers answers = model.answer(examples.inputs, Scores::kInclude, workers);
  const std::vector<double> values = schema.is_regression()
                                         ? model.values(answers)
                                         : model.calibration.probabilities(answers.scores);
  const auto chance = [&](size_t i, size_t label) { return values[i * schema.outputs() + label]; };
  std::vector<double> badness(examples.size());
  for (size_t i = 0; i < badness.size(); ++i) {
    badness[i] = schema.is_regression() ? values[i] - examples.targets[i]
                 : answers.picks[i] == examples.labels[i]
                     ? 0
                     : 1 - std::log(chance(i, examples.labels[i]));
  }
  Json view = Json::array();
  for (const size_t i : highest_first(badness, kMostMistakes)) {
    if (badness[i] == 0) break;
    const size_t row = examples.rows[i];
    Json entry = {{"place", data.files.empty() ? data.table.place(row) : data.files[row]}};
    if (schema.is_regression()) {
      entry.update({{"actual", rounded(examples.targets[i])}, {"predicted", rounded(values[i])}});
    } else {
      const std::optional<uint8_t> pick = answers.picks[i];
      entry.update({{"actual", schema.classes[examples.labels[i]]},
                    {"predicted", pick ? schema.classes[*pick] : "no answer"}});
      if (pick) entry["chance"] = rounded(chance(i, *pick));
    }
    if (schema.is_table()) {
      entry["cells"] = cells_view(data, row);
    } else {
      entry["input"] =
          input_view(std::vector<double>(examples.inputs[i], examples.inputs[i] + examples.width),
                     schema, false);
    }
    view.push_back(std::move(entry));
  }
  return view;
}

}  // namespace ratoon
