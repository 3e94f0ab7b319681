#include "bindings.h"
#include "ratoon/base/comma_list.h"
#include "ratoon/base/cores.h"
#include "ratoon/run/run_folder.h"

namespace ratoon {

bool Spectator::observe(const Progress& progress, const Learner& learner) {
  constexpr Seconds kLongestDeafness{0.1};
  const std::vector<Figure> row = history_row(progress, learner);
  for (size_t i = 0; i < row.size(); ++i) {
    if (i == columns_.size()) columns_.emplace_back(row[i].name, 0);
    columns_[i].second.push_back(row[i].value);
  }
  if (!error_.is_none()) return false;
  const bool calls = progress.latest && !callback_.is_none();
  if (!calls && progress.elapsed - last_look_ < kLongestDeafness) return true;
  last_look_ = progress.elapsed;
  if (is_stopping()) return false;
  if (!calls) return true;
  const nb::gil_scoped_acquire with_gil;
  try {
    nb::dict figures;
    for (const auto& [name, values] : columns_) figures[name.c_str()] = values.back();
    return !nb::bool_(callback_(figures));
  } catch (const nb::python_error& error) {
    error_ = nb::borrow(error.value());
    return false;
  }
}

bool Spectator::is_stopping() {
  const nb::gil_scoped_acquire with_gil;
  if (PyErr_CheckSignals() != 0) error_ = nb::borrow(nb::python_error().value());
  return !error_.is_none();
}

nb::dict Spectator::history() {
  nb::dict history;
  for (auto& [name, values] : columns_) history[name.c_str()] = to_numpy(std::move(values));
  return history;
}

}  // namespace ratoon

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace ratoon;
  // Models may still be held by other modules when Python exits.
  nb::set_leak_warnings(false);
  module.attr("__version__") = RATOON_VERSION;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  module.def("usable_cores", [] { return usable_cores(); });
  module.def("comma_list",
             [](const std::vector<std::string>& items) { return join_comma_list(items); });
  bind_search(module);
  bind_models(module);
  bind_programs(module);
}
