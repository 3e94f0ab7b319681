#include "ratoon/run/model_summary.h"

#include "ratoon/explain/explainer.h"

namespace ratoon {

void add_summary(Trained& trained, const Task& task, Workers& workers) {
  if (trained.ending == Ending::kInterrupted) return;
  const Examples none;
  const bool has_unseen = task.holds_out && !trained.estimate;
  trained.model.summary =
      Explainer(trained.model)
          .summary_to_store(task.training, has_unseen ? task.held_out : none, workers);
}

}  // namespace ratoon
