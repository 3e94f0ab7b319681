#include "command.h"
#include "ratoon/export/export.h"

namespace ratoon {
namespace {

class Export final : public Command {
 public:
  Export()
      : Command("export", "Write a model in another form.",
                "fashion.model --format c -o fashion.c") {
    arguments = {{"MODEL", kModelHelp, &model_}};
    options.add("output", output_, "Where to write it. Required. C gets a header beside it.");
    settings_.declare(options);
  }

  ExitStatus run() override {
    check_distinct(required_output(output_), {&model_, 1});
    say("{}", export_model(load_saved(model_), model_.string(), settings_, output_));
    return kSuccess;
  }

 private:
  Path model_, output_;
  ExportOptions settings_;
};

}  // namespace

void add_export_command(Commands& commands) { commands.push_back(std::make_unique<Export>()); }

}  // namespace ratoon
