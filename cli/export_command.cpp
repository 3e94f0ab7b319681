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
    declare_json(json_);
    settings_.declare(options);
  }

  ExitStatus run() override {
    check_distinct(required_output(output_), {&model_, 1});
    const Exported done = export_model(load_saved(model_), model_.string(), settings_, output_);
    say("{}", done.text);
    if (json_)
      print(done.summary.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n');
    return kSuccess;
  }

 private:
  Path model_, output_;
  ExportOptions settings_;
  bool json_ = false;
};

}  // namespace

void add_export_command(Commands& commands) { commands.push_back(std::make_unique<Export>()); }

}  // namespace ratoon
