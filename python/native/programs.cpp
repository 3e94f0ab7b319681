#include <nlohmann/json.hpp>

#include "bindings.h"
#include "ratoon/language/assembler.h"
#include "ratoon/language/decompiler.h"
#include "ratoon/language/disassembler.h"
#include "ratoon/learn/edits/free_search.h"
#include "ratoon/run/synthesize.h"

namespace ratoon {
namespace {

nb::bytes run(const nb::bytes& bytecode, const std::vector<nb::bytes>& inputs, size_t steps) {
  const Program program(view_of(bytecode));
  std::vector<ByteView> views(inputs.size());
  std::ranges::transform(inputs, views.begin(), view_of);
  Interpreter interpreter;
  ByteView output;
  {
    const nb::gil_scoped_release without_gil;
    output = interpreter.run(program, views, {.steps = steps});
  }
  return to_python(output);
}

nb::tuple synthesize_from(const std::string& lines, const std::string& unlabelled,
                          const Keywords& keywords, std::optional<size_t> threads,
                          nb::object callback) {
  SynthOptions options;
  OptionTable table;
  options.declare(table);
  table.set_all(keywords);
  Cases cases = parse_cases(lines, "case", {}, true);
  if (!unlabelled.empty())
    cases.unlabelled = parse_cases(unlabelled, "unlabelled", cases.signature, false).all;
  Spectator spectator(std::move(callback));
  Function function;
  std::vector<size_t> failures;
  {
    const nb::gil_scoped_release without_gil;
    Workers workers(threads);
    function = synthesize(cases, options, workers, spectator.hooks()).function;
    failures = function.failures(cases, workers);
  }
  return nb::make_tuple(std::move(function), failures, spectator.error());
}

// Takes one case as JSON. Gives its outputs as JSON, and any doubt.
nb::tuple call(const Function& function, const std::string& line) {
  Workers one_thread(1);
  const Function::Answer answer =
      function.apply(parse_cases(line, "call", function.signature, false), one_thread).front();
  if (answer.outputs.empty()) throw std::runtime_error(answer.doubt);
  nlohmann::json outputs = nlohmann::json::array();
  for (const ValueType type : function.signature.outputs)
    outputs.push_back(decode_value(answer.outputs[outputs.size()], type));
  return nb::make_tuple(outputs.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                        answer.doubt);
}

}  // namespace

void bind_programs(nb::module_& module) {
  module.def("assemble", [](const std::string& source) { return to_python(assemble(source)); });
  module.def("disassemble",
             [](const nb::bytes& bytecode) { return disassemble(view_of(bytecode)); });
  module.def("decompile", [](const nb::bytes& bytecode) { return decompile(view_of(bytecode)); });
  module.def("run", &run);
  module.def("synthesize", &synthesize_from, nb::arg("lines"), nb::arg("unlabelled"),
             nb::arg("options"), nb::arg("threads").none(), nb::arg("callback").none());

  nb::class_<Function>(module, "Function")
      .def_prop_ro("source",
                   [](const Function& f) {
                     return f.expressions.empty() ? decompile(f.bytecode) : function_source(f);
                   })
      .def_prop_ro("signature", [](const Function& f) { return describe(f.signature); })
      .def("to_bytes", [](const Function& f) { return to_python(serialize(f)); })
      .def("call", &call);

  nb::class_<FreeSearch>(module, "FreeSearch")
      .def("__init__",
           [](FreeSearch* search, const nb::bytes& start, size_t population, uint64_t seed) {
             new (search)
                 FreeSearch(Bytes(view_of(start).begin(), view_of(start).end()), population, seed);
           })
      .def("ask",
           [](const FreeSearch& search) {
             std::vector<nb::bytes> programs;
             for (const Bytes& program : search.ask()) programs.push_back(to_python(program));
             return programs;
           })
      .def("tell", [](FreeSearch& search, const Given<float, nb::ndim<2>>& errors) {
        search.tell({errors.shape(1), {errors.data(), errors.data() + errors.size()}});
      });
}

}  // namespace ratoon
