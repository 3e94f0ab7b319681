#include "ratoon/explain/attribution.h"

#include "ratoon/base/category_codes.h"

namespace ratoon::explain {
namespace {

// Changed rows are made and answered about this many bytes at a time, in whole strips.
constexpr size_t kBatchBytes = size_t{1} << 24;

size_t batch_rows(size_t width) {
  return std::clamp<size_t>(kBatchBytes / width / kStripLanes, 1, 128) * kStripLanes;
}

std::vector<const uint8_t*> rows_in(const Bytes& bytes, size_t width) {
  std::vector<const uint8_t*> rows(bytes.size() / width);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = &bytes[i * width];
  return rows;
}

bool ignores_tallies(const Model& model) {
  const auto* program = std::get_if<ProgramModel>(&model.evolved);
  const uint8_t tallies = find_form(Op::kTallies, Source::kNone)->opcode;
  return program != nullptr && std::ranges::count(program->bytecode, tallies) == 0;
}

}  // namespace

Bytes Subject::find_typical_row(const Model& model) {
  constexpr uint8_t kMedianRank = 128;
  const Encoding& encoding = model.schema.encoding;
  const auto* network = std::get_if<NetworkModel>(&model.evolved);
  if (network != nullptr && encoding.empty()) return network->coding.zeros;
  Bytes row(model.schema.width(), encoding.planes ? kMedianRank : 0);
  for (size_t i = 0; i < encoding.inputs.size() && !encoding.planes; ++i) {
    const Input& input = encoding.inputs[i];
    const bool opens_column = i == 0 || encoding.inputs[i - 1].column != input.column;
    if (input.kind == Input::kLevel) row[i] = input.fallback;
    if (input.kind == Input::kCategory && opens_column)
      row[i] = category_code(0, input.categories.size());
  }
  return row;
}

Answers points_of(const Model& model, Rows rows, Workers& workers) {
  Answers answers = model.answer(rows, Scores::kInclude, workers);
  const size_t outputs = model.schema.outputs();
  for (size_t i = 0, count = ignores_tallies(model) ? answers.scores.size() : 0; i < count; ++i)
    answers.scores[i] = answers.picks[i / outputs] == i % outputs ? 1 : 0;
  for (float& score : answers.scores) score *= kTallyPerScore;
  return answers;
}

void Trial::apply(const Subject& subject, const uint8_t* donors, uint8_t* block) const {
  apply(
      subject,
      [&](size_t byte, uint8_t value) { std::fill_n(block + byte * kLanes, kLanes, value); },
      [&](size_t byte) { std::copy_n(donors + byte * kLanes, kLanes, block + byte * kLanes); });
}

std::vector<float> Attribution::base(Workers& workers) const {
  const uint8_t* const row = subject_.typical_row.data();
  return points_of(subject_.model, {&row, 1}, workers).scores;
}

// It walks from the typical row to each given one, a feature at a time.
void Attribution::share(Rows rows, Workers& workers, const Receiver& receive) const {
  const Features& features = subject_.features;
  const size_t width = features.of_byte.size(), outputs = subject_.outputs();
  std::vector<std::vector<uint32_t>> bytes_of(features.size());
  for (uint32_t byte = 0; byte < width; ++byte) bytes_of[features.of_byte[byte]].push_back(byte);
  for (size_t first = 0; first < rows.size(); first += batch_rows(width)) {
    const size_t count = std::min(batch_rows(width), rows.size() - first);
    Bytes walked;
    for (size_t i = 0; i < count; ++i)
      walked.insert(walked.end(), subject_.typical_row.begin(), subject_.typical_row.end());
    const std::vector<const uint8_t*> inputs = rows_in(walked, width);
    std::vector<float> before = points_of(subject_.model, inputs, workers).scores;
    std::vector<float> shares(features.size() * outputs * count);
    for (size_t feature = 0; feature < features.size(); ++feature) {
      for (size_t i = 0; i < count; ++i) {
        for (const size_t byte : bytes_of[feature])
          walked[i * width + byte] = rows[first + i][byte];
      }
      std::vector<float> after = points_of(subject_.model, inputs, workers).scores;
      for (size_t i = 0; i < after.size(); ++i)
        shares[(feature * outputs + i % outputs) * count + i / outputs] = after[i] - before[i];
      before = std::move(after);
    }
    receive(first, count, shares.data(), count);
  }
}

std::vector<float> Attribution::changes(Rows rows, Rows donors, std::span<const Trial> trials,
                                        Workers& workers) const {
  const size_t width = subject_.typical_row.size(), outputs = subject_.outputs();
  const size_t all = trials.size() * rows.size();
  const std::vector<float> before = points_of(subject_.model, rows, workers).scores;
  std::vector<float> changes(all * outputs);
  Bytes changed;
  for (size_t first = 0; first < all; first += batch_rows(width)) {
    const size_t count = std::min(batch_rows(width), all - first);
    changed.resize(count * width);
    workers.for_each(count, [&](size_t i, size_t /*worker*/) {
      const size_t row = (first + i) % rows.size();
      uint8_t* const out = &changed[i * width];
      std::copy_n(rows[row], width, out);
      trials[(first + i) / rows.size()].apply(
          subject_, [&](size_t byte, uint8_t value) { out[byte] = value; },
          [&](size_t byte) { out[byte] = donors[row][byte]; });
    });
    const std::vector<float> after =
        points_of(subject_.model, rows_in(changed, width), workers).scores;
    for (size_t i = 0; i < after.size(); ++i) {
      const size_t trial = (first + i / outputs) / rows.size(),
                   row = (first + i / outputs) % rows.size(), output = i % outputs;
      changes[(trial * outputs + output) * rows.size() + row] =
          after[i] - before[row * outputs + output];
    }
  }
  return changes;
}

std::unique_ptr<Attribution> make_attribution(const Subject& subject) {
  const auto* network = std::get_if<NetworkModel>(&subject.model.evolved);
  if (network != nullptr && network->member_count() == 1) return network_attribution(subject);
  if (subject.terms && !ignores_tallies(subject.model) &&
      (subject.terms->suit_lanes() || subject.features.kind != Features::Kind::kColumns)) {
    return voter_attribution(subject);
  }
  return std::make_unique<Attribution>(subject);
}

}  // namespace ratoon::explain
