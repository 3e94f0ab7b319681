#include "ratoon/run/model_summary.h"

#include "ratoon/explain/explainer.h"

namespace ratoon {

void add_summary(Trained& trained, const Task& task, Workers& workers) try {
  if (trained.ending == Ending::kInterrupted || task.schema.is_one_class()) return;
  const Examples none;
  const bool has_unseen = task.holds_out && !trained.estimate;
  trained.model.summary =
      Explainer(trained.model)
          .summary_to_store(task.training, has_unseen ? task.held_out : none, workers);
} catch (const std::exception& error) {
  // Want of memory must not cost the model.
  trained.notes.push_back(fmt::format("the model holds no summary for explain: {}", error.what()));
}

}  // namespace ratoon
