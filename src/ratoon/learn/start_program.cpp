#include "ratoon/learn/start_program.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ratoon/base/error.h"
#include "ratoon/language/assembler.h"
#include "ratoon/model/model.h"

namespace ratoon {

Bytes load_start_program(const Path& path, const Schema& schema) {
  if (path.extension() == ".rasm") return assemble_file(path);
  auto [bytecode, own] = load_program(path);
  if (own && element_count(own->shape) != element_count(schema.shape)) {
    throw InputError("{}: the model takes examples of {} bytes, but the data has {}", path.string(),
                     describe(own->shape), describe(schema.shape));
  }
  if (own && own->classes != schema.classes) {
    throw InputError("{}: the model's classes are {}, but the data's are {}", path.string(),
                     fmt::join(own->classes, " "), fmt::join(schema.classes, " "));
  }
  if (own &&
      (nlohmann::json(own->encoding) != nlohmann::json(schema.encoding) ||
       own->units.centre != schema.units.centre || own->units.spread != schema.units.spread)) {
    throw InputError(
        "{}: the model encodes its columns or its target otherwise; it can go on only with the "
        "rows that it was trained on",
        path.string());
  }
  return std::move(bytecode);
}

}  // namespace ratoon
