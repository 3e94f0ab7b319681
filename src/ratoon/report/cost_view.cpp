#include "ratoon/machine/bounds.h"
#include "ratoon/report/model_views.h"

namespace ratoon {

Json cost_view(const Model& model) {
  Json view;
  const auto* program = std::get_if<ProgramModel>(&model.evolved);
  if (program != nullptr && !model.schema.is_one_class()) {
    view = {{"bytes", program->bytecode.size()},
            {"strands", Program(program->bytecode).strand_count()},
            {"steps", most_steps(program->bytecode, model.schema.width())}};
  } else if (program == nullptr) {
    view = {{"weights", std::get<NetworkModel>(model.evolved).weights.size()}};
  }
  return view;
}

}  // namespace ratoon
