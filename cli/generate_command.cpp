#include "command.h"
#include "ratoon/data/clouds.h"

namespace ratoon {
namespace {

class Generate final : public Command {
 public:
  Generate()
      : Command("generate", "Write synthetic data: two classes, each a Gaussian cloud of points.",
                "-o clouds --points 300 --noise 0.2") {
    options.add("output", output_, "The folder to write the train and test parts to. Required.");
    clouds_.declare(options);
  }

  ExitStatus run() override {
    if (output_.empty()) throw InputError("name the folder to write with -o");
    clouds_.write(output_);
    say("wrote {0} training and {0} test examples to {1}\n", clouds_.points, output_.string());
    return kSuccess;
  }

 private:
  Path output_;
  Clouds clouds_;
};

}  // namespace

void add_generate_command(Commands& commands) { commands.push_back(std::make_unique<Generate>()); }

}  // namespace ratoon
