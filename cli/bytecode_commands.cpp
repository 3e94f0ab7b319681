// asm, disasm, decompile and run.

#include <numeric>

#include "command.h"
#include "ratoon/explain/listing.h"
#include "ratoon/language/assembler.h"
#include "ratoon/language/decompiler.h"
#include "ratoon/language/disassembler.h"
#include "ratoon/language/trace.h"
#include "ratoon/machine/interpreter.h"
#include "ratoon/model/model.h"

namespace ratoon {
namespace {

constexpr size_t kMaxInputBytes = size_t{1} << 30;
constexpr const char* kProgramHelp = "Bare bytecode, or a model that is a program.";

class Asm final : public Command {
 public:
  Asm() : Command("asm", "Assemble source into bytecode.", "programs/hello.rasm -o hello.bin") {
    arguments = {{"SOURCE", "An assembly file.", &source_}};
    options.add("output", output_, "Where to write the bytecode. Required.");
  }

  ExitStatus run() override {
    check_distinct(required_output(output_), {&source_, 1});
    write_output(output_, kBytecodeOutput, assemble_file(source_));
    return kSuccess;
  }

 private:
  Path source_, output_;
};

class Disasm final : public Command {
 public:
  Disasm() : Command("disasm", "Print source that assembles to a program's bytes.", "hello.bin") {
    arguments = {{"PROGRAM", kProgramHelp, &program_}};
  }

  ExitStatus run() override {
    print(disassemble(load_program(program_).bytecode));
    return kSuccess;
  }

 private:
  Path program_;
};

class Decompile final : public Command {
 public:
  Decompile()
      : Command("decompile", "Print a program's live code as readable pseudo-code.",
                "fashion.model") {
    arguments = {{"PROGRAM", kProgramHelp, &program_}};
    options.add("format", format_, {"text", "dot"},
                "Pseudo-code, or the graph of control flow and bindings for Graphviz.");
    options.add("shape", legend_.shape, {1, kMaxExampleBytes},
                "The input's dimensions, such as 28,28, to show its bytes by their coordinates. A "
                "model knows its own.");
    options.add("columns", legend_.columns, "A name for each input byte.");
  }

  ExitStatus run() override {
    std::optional<Function> function;
    const auto [bytecode, schema] =
        load_program(program_, format_ == Format::kText ? &function : nullptr);
    if (function) {
      print(function_source(*function));
      return kSuccess;
    }
    if (legend_.shape.size() > 1 && std::accumulate(legend_.shape.begin(), legend_.shape.end(), 1.0,
                                                    std::multiplies()) > kMaxExampleBytes) {
      throw InputError("the shape has over {} bytes, the limit", kMaxExampleBytes);
    }
    if (format_ == Format::kDot) {
      print(flow_graph(bytecode));
    } else if (schema && legend_.shape.empty() && legend_.columns.empty()) {
      print(decompile(std::get<Model>(load_saved(program_)), program_.string()));
    } else {
      if (schema) legend_.classes = schema->classes;
      print(decompile(bytecode, legend_));
    }
    return kSuccess;
  }

 private:
  enum class Format { kText, kDot };

  Path program_;
  Format format_ = Format::kText;
  Legend legend_;
};

class Run final : public Command {
 public:
  Run() : Command("run", "Run a program, with raw bytes in and out.", "hello.bin name.txt") {
    arguments = {{"PROGRAM", kProgramHelp, &program_},
                 {"INPUT", "Files, one for each input. With none, or for '-', standard input.",
                  nullptr, &inputs_}};
    options.add("steps", budget_.steps, {1, size_t{1} << 53},
                "The budget of steps, shared equally by the strands.");
    options.add("memory", budget_.memory, {1, size_t{1} << 32},
                "The budget of bytes that strands produce, shared equally.");
    options.add("trace", trace_, "Print each instruction and its effect on standard error.");
  }

  ExitStatus run() override {
    std::optional<Function> function;
    const Program program(load_program(program_, &function).bytecode);
    if (inputs_.empty()) inputs_ = {"-"};
    std::vector<Bytes> contents;
    contents.reserve(inputs_.size());
    for (const Path& input : inputs_) {
      contents.push_back(input == "-" ? read_stream(stdin, "standard input", kMaxInputBytes)
                                      : read_file(input, kMaxInputBytes));
    }
    if (function) return apply(*function, std::move(contents));
    const std::vector<ByteView> views(contents.begin(), contents.end());
    Interpreter interpreter;
    if (trace_)
      interpreter.trace(
          [](const TraceStep& step) { std::fputs(trace_line(step).c_str(), stderr); });
    print(interpreter.run(program, views, budget_));
    if (interpreter.hit_budget()) {
      say("ratoon: a strand used up its share of the budget and was cut short; --steps and "
          "--memory raise it\n");
    }
    return kSuccess;
  }

 private:
  ExitStatus apply(const Function& function, std::vector<Bytes> contents) const {
    if (trace_) throw InputError("{}: only bytecode has a trace", program_.string());
    Workers one_thread(1);
    const Cases cases = raw_case(std::move(contents), function.signature);
    const Function::Answer answer = function.apply(cases, one_thread)[0];
    for (const Bytes& output : answer.outputs) print(output);
    if (!answer.doubt.empty()) say("ratoon: {}\n", answer.doubt);
    return answer.outputs.empty() ? kFailure : kSuccess;
  }

  Path program_;
  std::vector<Path> inputs_;
  Budget budget_;
  bool trace_ = false;
};

}  // namespace

void add_bytecode_commands(Commands& commands) {
  commands.push_back(std::make_unique<Asm>());
  commands.push_back(std::make_unique<Disasm>());
  commands.push_back(std::make_unique<Decompile>());
  commands.push_back(std::make_unique<Run>());
}

}  // namespace ratoon
