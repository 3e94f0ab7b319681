#include "ratoon/language/assembler.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ratoon/language/parser.h"
#include "ratoon/language/preprocessor.h"
#include "ratoon/machine/program.h"

namespace ratoon {
namespace {

// What stands after a mnemonic decides between the opcodes that share it.
Source source_written(Parser parser, const Symbols& symbols) {
  if (parser.accept_register(symbols)) return Source::kRegister;
  if (!parser.accept("@")) return Source::kConstant;
  while (!parser.at_end()) {
    if (parser.take().is("@")) return Source::kRise;
  }
  return Source::kCell;
}

class Assembler {
 public:
  void add(const Line& line) {
    Parser parser(line);
    const Token& word = parser.expect(Token::Kind::kWord, "an instruction or a directive");
    word.text.starts_with('.') ? directive(word, parser) : instruction(word, parser);
    parser.expect_end();
    if (bytecode_.size() > kMaxProgramBytes) {
      fail_at(word.place, fmt::format("the program is over {} bytes, the limit", kMaxProgramBytes));
    }
  }

  Bytes finish() {
    for (const auto& [name, symbol] : strands_to_come_) {
      fail_at(symbol.place, fmt::format("'{}' is not defined", name));
    }
    return std::move(bytecode_);
  }

 private:
  void directive(const Token& word, Parser& parser) {
    if (word.is(".strand")) return begin_strand(parser);
    if (word.is(".tag")) return explicit_tag(word, parser);
    if (word.is(".byte")) {
      for (const int32_t byte : list(parser, 0, 255))
        bytecode_.push_back(static_cast<uint8_t>(byte));
      return;
    }
    if (!word.is(".const") && !word.is(".name")) {
      fail_at(word.place, fmt::format("there is no directive '{}'", word.text));
    }
    const Token& name = parser.name();
    parser.expect("=");
    if (word.is(".const"))
      return define(name, Symbol::Kind::kConstant, parser.expression(symbols_));
    define(name, Symbol::Kind::kRegister, operand(parser, Operand::kRegister));
  }

  void define(const Token& name, Symbol::Kind kind, int64_t value) {
    const auto [entry, is_new] = symbols_.emplace(name.text, Symbol{kind, value, name.place});
    if (!is_new) {
      fail_at(name.place, fmt::format("'{}' is already defined at {}", name.text,
                                      describe(entry->second.place)));
    }
  }

  void begin_strand(Parser& parser) {
    if (has_begun_ || !bytecode_.empty()) bytecode_.push_back(kSeparator);
    has_begun_ = true;
    current_tag_.reset();
    if (parser.at_end()) return;
    const Token& name = parser.name();
    const auto foreseen = strands_to_come_.extract(std::string(name.text));
    const auto tag = static_cast<int32_t>(foreseen ? foreseen.mapped().value : unused_tag());
    define(name, Symbol::Kind::kStrand, tag);
    current_tag_ = tag;
    write_tag(tag, bytecode_);
  }

  int32_t unused_tag() {
    while (written_tags_.contains(next_tag_)) ++next_tag_;
    return next_tag_++;
  }

  void explicit_tag(const Token& word, Parser& parser) {
    if (!bytecode_.empty() && bytecode_.back() != kSeparator) {
      fail_at(word.place, ".tag must come first in a strand, and only in one that has no name");
    }
    const int32_t tag = operand(parser, Operand::kUnsigned);
    if (tag > 0 && tag < next_tag_ && !written_tags_.contains(tag)) {
      fail_at(word.place, fmt::format("a named strand already has the tag {}", tag));
    }
    written_tags_.insert(tag);
    write_tag(tag, bytecode_);
  }

  void instruction(const Token& word, Parser& parser) {
    const Form& form = choose_form(word, parser);
    if (form.takes_list()) {
      const bool weights = form.operands[0] == Operand::kWeights;
      return write_list(form.op, list(parser, weights ? kMinWeight : 0, weights ? kMaxWeight : 127),
                        bytecode_);
    }
    Instruction in{form.op, form.source};
    const bool may_omit = form.operands[0] == Operand::kSize;
    if (form.operands[0] == Operand::kMotif) {
      in.a = motif(parser, form.op);
    } else if (form.operand_count() > 0 && !(may_omit && parser.at_end())) {
      in.a = operand(parser, form.operands[0]);
    }
    if (form.operand_count() > 1) {
      parser.expect(form.source == Source::kRise ? "-" : ",");
      in.b = operand(parser, form.operands[1]);
    }
    write_instruction(in, bytecode_);
  }

  const Form& choose_form(const Token& word, const Parser& parser) const {
    const auto* first =
        std::ranges::find_if(kForms, [&](const Form& form) { return word.is(form.mnemonic); });
    if (first == kForms.end()) {
      fail_at(word.place, fmt::format("there is no instruction or macro '{}'", word.text));
    }
    // If no opcode takes what is written, reading the first one's operands names the fault.
    const Form* chosen = find_form(first->op, source_written(parser, symbols_));
    return chosen != nullptr ? *chosen : *first;
  }

  int32_t operand(Parser& parser, Operand kind) const {
    if (kind == Operand::kRegister) {
      const std::optional<int32_t> number = parser.accept_register(symbols_);
      if (!number) parser.fail_expecting("a register, r0 to r7");
      return *number;
    }
    if (kind == Operand::kUnsigned || kind == Operand::kSize)
      return parser.number(symbols_, 0, kMaxUnsigned);
    if (kind == Operand::kOffset) parser.expect("@");
    return parser.number(symbols_, kMinSigned, kMaxSigned, kind == Operand::kOffset);
  }

  int32_t motif(Parser& parser, Op op) {
    const Token* word = parser.peek();
    const bool is_word = word != nullptr && word->kind == Token::Kind::kWord;
    const auto known = is_word ? symbols_.find(word->text) : symbols_.end();
    if (!is_word || (known != symbols_.end() && known->second.kind != Symbol::Kind::kStrand)) {
      return operand(parser, Operand::kUnsigned);
    }
    parser.name();
    if (op == Op::kBind && (known == symbols_.end() || known->second.value == current_tag_)) {
      fail_at(word->place,
              fmt::format("bind needs an earlier strand, and none is named '{}'", word->text));
    }
    if (known != symbols_.end()) return static_cast<int32_t>(known->second.value);
    const auto [entry, is_new] =
        strands_to_come_.emplace(word->text, Symbol{Symbol::Kind::kStrand, 0, word->place});
    if (is_new) entry->second.value = unused_tag();
    return static_cast<int32_t>(entry->second.value);
  }

  std::vector<int32_t> list(Parser& parser, int32_t low, int32_t high) const {
    std::vector<int32_t> items;
    for (bool first = true; !parser.at_end(); first = false) {
      if (!first) parser.expect(",");
      const Token* text = parser.accept(Token::Kind::kText);
      if (text == nullptr) {
        items.push_back(parser.number(symbols_, low, high));
        continue;
      }
      for (const uint8_t byte : unquote(*text)) {
        if (byte > high) {
          fail_at(text->place,
                  fmt::format("the text holds the byte {}, and the highest allowed here is {}",
                              byte, high));
        }
        items.push_back(byte);
      }
    }
    return items;
  }

  Bytes bytecode_;
  bool has_begun_ = false;
  Symbols symbols_;
  Symbols strands_to_come_;  // Named by `code` before their .strand line.
  std::set<int32_t> written_tags_;
  int32_t next_tag_ = 1;
  std::optional<int32_t> current_tag_;  // If this strand has a name.
};

}  // namespace

Bytes assemble(std::string_view source, const Path& path) {
  Assembler assembler;
  Preprocessor preprocessor([&](const Line& line) { assembler.add(line); });
  preprocessor.read(source, path);
  return assembler.finish();
}

Bytes assemble_file(const Path& path) {
  return assemble(text_of(read_file(path, kMaxSourceBytes)), path);
}

}  // namespace ratoon
