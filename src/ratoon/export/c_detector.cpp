// The detector of novel examples. The readings that it takes from a signal's samples follow the
// planes in the input, as two bytes each.

#include "ratoon/export/c_parts.h"

namespace ratoon {
namespace {

constexpr std::string_view kReadChannel =
    R"(static void read_channel(const plane_sample *x, int channel, uint8_t *input) {
    volatile uint8_t *const kept = input + $$_INPUT_BYTES - 2 * READINGS;
    union { int16_t numbers[READINGS]; uint8_t bytes[2 * READINGS]; } readings;
    for (int i = 0; i < 2 * READINGS; ++i) readings.bytes[i] = channel > 0 ? kept[i] : 0;
    read_statistics(x, channel, readings.numbers);
    for (int i = 0; i < 2 * READINGS; ++i) kept[i] = readings.bytes[i];
})";

// The values that its statistics visit, in all their passes.
double values_read(const Detector& detector) {
  double values = 0;
  for (const Statistic& statistic : detector.statistics)
    values += (statistic.kind == Statistic::kSpread ? 2.0 : 1.0) * statistic.rows * statistic.count;
  return values;
}

}  // namespace

void add_statistics(CSource& source, const Detector& detector, std::string_view value_type,
                    size_t channels) {
  const Bytes table = detector.reading_table();
  const size_t readings = detector.statistics.size();
  source.add_text(fmt::format(
      "typedef {} novelty_value;\n#define NOVELTY_BYTE(at) STORED(*(at))\n#define READINGS {}\n",
      value_type, readings));
  source.add_integers("uint8_t", "statistics", table, 1);
  source.add_function(
      R"(static void read_statistics(const novelty_value *x, int channel, int16_t *readings) {
    novelty_read(statistics, channel, x, readings);
})",
      value_type);
  source.count("read_statistics", "table_bytes", static_cast<double>(channels * table.size()));
  source.count("read_statistics", "values", values_read(detector));
  source.count("read_statistics", "readings", static_cast<double>(readings));
  if (!detector.reads_samples) return;
  source.add_function(kReadChannel, "", {2 * readings});
  source.count("read_channel", "readings", static_cast<double>(channels * readings));
}

void add_novelty(CSource& source, const Detector& detector, const CScorer& scorer) {
  const size_t readings = detector.statistics.size();
  const Bytes table = detector.score_table();
  source.add_integers("uint8_t", "clusters", table, 1);
  const bool has_lead = scorer.score_type != "float";
  source.add_function(
      R"(static int32_t score_readings(const int16_t *readings, const int32_t *scores, int classes) {
    return novelty_score(clusters, readings, scores, classes);
})");
  source.add_function(
      fmt::format(R"(int32_t $_novelty(const uint8_t *input, const {} *scores) {{
    union {{ int16_t numbers[READINGS]; volatile uint8_t bytes[2 * READINGS]; }} readings;
    {}
    return score_readings(readings.numbers, {});
}})",
                  scorer.score_type,
                  detector.reads_samples
                      ? "for (int i = 0; i < 2 * READINGS; ++i) readings.bytes[i] = "
                        "input[$$_INPUT_BYTES - 2 * READINGS + i];"
                      : "read_statistics(input, 0, readings.numbers);",
                  has_lead ? "scores, $$_SCORES" : "((void)scores, (const int32_t *)0), 0"),
      detector.reads_samples ? "samples" : "bytes", {2 * readings});
  source.count("$_novelty", "readings", static_cast<double>(readings));
  source.count("score_readings", "calls");
  source.count("score_readings", "table_bytes", static_cast<double>(table.size()));
  source.count("score_readings", "surprises",
               static_cast<double>(readings * detector.clusters.size()));
}

}  // namespace ratoon
