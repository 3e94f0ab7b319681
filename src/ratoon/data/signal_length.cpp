#include "ratoon/data/signal_length.h"

#include <cmath>

namespace ratoon {

std::optional<Dataset> at_trained_length(const Schema& schema, const Dataset& data,
                                         std::vector<std::string>& notes) {
  const std::optional<Planes>& planes = schema.encoding.planes;
  // In a flat row, only the number of values can show that one is missing or the target is there.
  if (!planes || schema.shape.size() != 2 || data.shape.size() != 2) return std::nullopt;
  const SignalShape& trained = planes->signal;
  const size_t axis = schema.shape[0] == trained.length && !trained.channels_first ? 0 : 1;
  if (data.shape[1 - axis] != trained.channels || data.shape[axis] == trained.length)
    return std::nullopt;
  const SignalShape given{data.shape[axis], trained.channels, trained.channels_first};
  const Table table = data.as_table();

  Dataset fitted = data;
  fitted.shape = schema.shape;
  fitted.values = {};
  Column missing{.name = {}, .cells = numbers_from(std::vector<float>{NAN})};
  missing.cells.stride = 0;
  fitted.table.columns.assign(element_count(schema.shape), missing);
  std::vector<double> cut(data.size());
  std::vector<bool> is_cut(data.size());
  for (size_t t = 0; t < given.length; ++t) {
    for (size_t channel = 0; channel < given.channels; ++channel) {
      const Column& column = table.columns[given.place(t, channel)];
      if (t < trained.length) {
        fitted.table.columns[trained.place(t, channel)].cells = column.cells;
        continue;
      }
      column.read(0, cut);
      for (size_t row = 0; row < cut.size(); ++row)
        is_cut[row] = is_cut[row] || !std::isnan(cut[row]);
    }
  }
  fitted.table.settle_names();
  if (const auto count = std::ranges::count(is_cut, true); count > 0) {
    notes.push_back(
        fmt::format("{} of {} signals are longer than the {} samples that the model reads", count,
                    data.size(), trained.length));
  }
  return fitted;
}

}  // namespace ratoon
