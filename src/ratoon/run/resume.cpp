#include "ratoon/run/resume.h"

#include <nlohmann/json.hpp>

#include "ratoon/data/prepare/hold_out.h"
#include "ratoon/data/prepare/released_schema.h"
#include "ratoon/data/prepare/row_keys.h"
#include "ratoon/data/prepare/subset.h"

namespace ratoon {
namespace {

std::string encoded_fingerprint(const Examples& examples) {
  Fingerprint print;
  for (const uint8_t* input : examples.inputs) print.add({input, examples.width});
  print.add(examples.labels);
  print.add_values(examples.targets);
  return print.text();
}

}  // namespace

Archive context_of(const Task& task) {
  Archive archive;
  store_schema(task.schema, archive);
  archive.set_text("earlier_rows", nlohmann::json(task.rows.earlier).dump());
  archive.set_array<uint32_t>("rows_held_out", task.rows.held_out);
  archive.set_array<uint32_t>("rows_trained", task.rows.training);
  return archive;
}

Precedent precedent_in(const EarlierRun& run) try {
  const Archive& archive = run.context;
  return naming_faults(run.path, [&] {
    return Precedent{
        restore_schema(archive),
        {nlohmann::json::parse(archive.text("earlier_rows")),
         archive.array<uint32_t>("rows_trained"), archive.array<uint32_t>("rows_held_out")}};
  });
} catch (const nlohmann::json::exception& error) {
  throw InputError("{}: damaged: {}", run.path.string(), error.what());
}

Precedent released_precedent(const Dataset& data, const Schema* schema,
                             const std::string& schema_print, bool holds_out,
                             const DataOptions& options) {
  Precedent precedent{schema != nullptr ? *schema : Schema{{}, released_classes(data, options)},
                      {}};
  const Examples all = match_targets(data, precedent.schema.classes).known;
  Split split = released_split(data, all, holds_out, options);
  const Examples training = choose_subset(std::move(split.rest), precedent.schema, options);
  const auto is_confirmed = [&](const std::string& json) {
    Fingerprint print;
    print.add(bytes_of(json));
    return print.text() == schema_print;
  };
  if (schema == nullptr)
    precedent.schema =
        released_schema(data, precedent.schema.classes, training, options, is_confirmed);
  precedent.rows = {{}, training.rows, split.taken.rows};
  precedent.rows.earlier.ignored_columns = unused_columns(precedent.schema.encoding);
  return precedent;
}

RunIdentity released_fingerprints(const Task& task) {
  return {{"training examples", encoded_fingerprint(task.training)},
          {"validation examples", encoded_fingerprint(task.validation)}};
}

}  // namespace ratoon
