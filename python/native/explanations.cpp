#include "explanations.h"

#include <nanobind/stl/shared_ptr.h>

#include <nlohmann/json.hpp>

#include "ratoon/explain/text.h"

namespace ratoon {
namespace {

struct Explanation {
  std::shared_ptr<const Model> model;
  Features features{*model};
  Summary summary{};
  // These are empty without data.
  Dataset data{};
  std::vector<uint32_t> rows{};
  Contributions contributions{};

  std::string json() const {
    nlohmann::ordered_json all = summary_json(*model, summary);
    if (!rows.empty()) all.update(contributions_json(features, contributions));
    return all.dump();
  }

  std::string why(size_t row) const {
    if (row >= rows.size()) throw nb::index_error("the explanation has no such row");
    std::string text;
    RowWriter(features, data, contributions, rows).write_text(row, text);
    return text;
  }
};

// It leaves notes in the data.
Explanation explain_model(std::shared_ptr<Model> model, Dataset* data, size_t rules,
                          std::optional<size_t> threads) {
  Explanation explanation{std::move(model)};
  if (data != nullptr) explanation.data = *data;
  const nb::gil_scoped_release without_gil;
  Workers workers(threads);
  const Explainer explainer(*explanation.model);
  if (data == nullptr) {
    explanation.summary = explainer.summary(workers, rules);
    return explanation;
  }
  const Examples inputs = new_inputs_of(explanation.model->schema, *data, workers, data->notes);
  explanation.summary = explainer.summarize(*data, inputs, workers, rules);
  explanation.contributions = explainer.contributions(inputs.inputs, workers);
  explanation.rows = inputs.rows;
  return explanation;
}

nb::ndarray<nb::numpy, const int32_t> numpy_view(std::span<const int32_t> values) {
  return {values.data(), {values.size()}};
}

}  // namespace

void bind_explanations(nb::module_& module) {
  nb::class_<Explanation>(module, "Explanation")
      .def("json", &Explanation::json)
      .def("text", [](const Explanation& e) { return summary_text(*e.model, e.summary); })
      .def("why", &Explanation::why)
      .def("input_importances",
           [](const Explanation& e) { return to_numpy(input_importances(*e.model, e.summary)); })
      .def_prop_ro("scores",
                   [](const Explanation& e) { return numpy_view(e.contributions.scores); })
      .def_prop_ro("points",
                   [](const Explanation& e) { return numpy_view(e.contributions.points); })
      .def_prop_ro("units", [](const Explanation& e) {
        const TargetUnits units = e.model->schema.units;
        return nb::make_tuple(units.centre, units.spread / kTallyPerScore);
      });
  module.def("explain", &explain_model, nb::arg("model"), nb::arg("data").none(), nb::arg("rules"),
             nb::arg("threads").none());
}

}  // namespace ratoon
