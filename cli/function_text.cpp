#include "function_text.h"

#include <fmt/format.h>

#include "ratoon/data/csv.h"

namespace ratoon {

Json exactness_json(const Cases& cases, const std::vector<size_t>& failures) {
  const size_t count = cases.all.size();
  return {{"examples", count},
          {"accuracy", static_cast<double>(count - failures.size()) / static_cast<double>(count)},
          {"failures", failures.size()}};
}

std::string exactness_text(const Cases& cases, const std::vector<size_t>& failures) {
  constexpr size_t kMostNamed = 10;
  if (failures.empty()) return fmt::format("all {} cases are right\n", cases.all.size());
  const auto named = std::span(failures).first(std::min(failures.size(), kMostNamed));
  return fmt::format("fails {} of {} cases, at line{} {}{}\n", failures.size(), cases.all.size(),
                     failures.size() > 1 ? "s" : "", fmt::join(named, ", "),
                     failures.size() > kMostNamed ? " and more" : "");
}

std::string answers_csv(const Signature& signature, const std::vector<Function::Answer>& answers,
                        bool verbatim) {
  std::string csv = "prediction";
  for (size_t i = 1; i < signature.outputs.size(); ++i) csv += fmt::format(",prediction_{}", i + 1);
  for (const Function::Answer& answer : answers) {
    for (size_t i = 0; i < signature.outputs.size(); ++i) {
      const nlohmann::json value = decode_value(answer.outputs[i], signature.outputs[i]);
      csv += i == 0 ? '\n' : ',';
      csv += csv_cell(value.is_string()
                          ? value.get<std::string>()
                          : value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                      verbatim);
    }
  }
  return csv + '\n';
}

}  // namespace ratoon
