#include <fmt/format.h>

#include "ratoon/language/decompiler.h"
#include "ratoon/language/disassembler.h"
#include "ratoon/machine/liveness.h"

namespace ratoon {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c == '&' ? "&amp;" : std::string(1, c);
  }
  return result;
}

// A node is a run of instructions that is entered only at its first and left only at its last.
class GraphWriter {
 public:
  explicit GraphWriter(const LiveCode& live) : program_(live.bytecode), numbers_(live.origins) {}

  std::string write() {
    for (size_t index = 0; index < program_.strand_count(); ++index) add_strand(index);
    return "digraph program {\n  node [shape=box, fontname=monospace];\n" + clusters_ + links_ +
           "}\n";
  }

 private:
  std::string node(size_t strand, size_t instruction) const {
    return fmt::format("s{}_{}", numbers_[strand], instruction);
  }
  std::string last_node(size_t strand) const {
    return node(strand, program_.strand(strand).code.size());
  }

  void add_strand(size_t index) {
    const auto [bytes, code] = program_.strand(index);
    std::vector<bool> starts_node(code.size() + 1);
    starts_node.back() = true;
    for (size_t i = 0; i < code.size(); ++i) {
      const Op op = code[i].op;
      if (opens_block(op) || op == Op::kElse || op == Op::kEnd || op == Op::kHalt)
        starts_node[i + 1] = true;
    }
    clusters_ +=
        fmt::format("  subgraph cluster_{0} {{\n    label=\"strand {0}\";\n", numbers_[index]);
    std::string label;
    for (size_t first = 0, i = 0; i < code.size(); ++i) {
      label += escaped(instruction_text(code[i], bytes)) + "\\l";
      add_links(index, node(index, first), code[i]);
      if (!starts_node[i + 1]) continue;
      clusters_ += fmt::format("    {} [label=\"{}\"];\n", node(index, first), label);
      add_exits(index, node(index, first), i);
      label.clear();
      first = i + 1;
    }
    clusters_ +=
        fmt::format("    {} [label=\"product\", shape=ellipse];\n  }}\n", last_node(index));
  }

  void add_exits(size_t index, const std::string& from, size_t last) {
    const auto code = program_.strand(index).code;
    const Instruction& in = code[last];
    const auto edge = [&](size_t to, std::string_view label) {
      clusters_ += fmt::format("    {} -> {} [label=\"{}\"];\n", from, node(index, to), label);
    };
    if (in.op == Op::kElse || in.op == Op::kHalt)
      return edge(in.op == Op::kElse ? in.jump : code.size(), "");
    edge(last + 1, is_branch(in.op) ? "yes" : "");
    const bool always_runs = (in.op == Op::kRepeat || is_pool(in.op)) && in.a > 0;
    if (opens_block(in.op) && !always_runs) edge(in.jump, is_branch(in.op) ? "no" : "no passes");
    if (in.op == Op::kEnd && is_loop(code[in.jump].op)) edge(in.jump + 1, "again");
  }

  void add_links(size_t index, const std::string& here, const Instruction& in) {
    const auto link = [&](const std::string& from, const std::string& to, std::string_view label) {
      links_ += fmt::format("  {} -> {} [style=dashed, label=\"{}\"];\n", from, to, label);
    };
    if (in.op == Op::kVote) link(here, "tallies", "vote");
    if (in.op == Op::kTallies) link("tallies", here, "read");
    if (in.op == Op::kOutput) link(last_node(index), "output", "");
    if (in.op == Op::kBind) {
      if (const auto producer = nearest_strand(program_.tags_before(index), in.a))
        link(last_node(*producer), here, "bind");
    }
    if (in.op == Op::kCode) {
      link(node(nearest_strand(program_.tags_before(program_.strand_count()), in.a).value_or(index),
                0),
           here, "code");
    }
  }

  Program program_;
  std::span<const size_t> numbers_;
  std::string clusters_, links_;
};

}  // namespace

std::string flow_graph(ByteView bytecode) {
  return GraphWriter(live_code(Program(bytecode))).write();
}

}  // namespace ratoon
