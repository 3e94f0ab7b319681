// Cases for every opcode, worked out by hand from docs/machine.md.

#include <set>

#include "ratoon/language/assembler.h"
#include "ratoon/machine/interpreter.h"
#include "support/support.h"

namespace ratoon {
namespace {

// '|' stands for a line end. The inputs are the bytes 10, 200, 30, 255 and the text "abc".
struct OpcodeCase {
  const char* source;
  const char* output;
};

// clang-format off
// Each runs with r1 = 7, and its accumulator is printed.
constexpr OpcodeCase kAccumulatorCases[] = {
    {"load @1", "200"}, {"load -5", "-5"}, {"load r1", "7"}, {"load @1 - @0", "190"},
    {"load @0 - @1", "0"}, {"load 9|load @4", "0"}, {"load 9|load @-1", "0"},
    {"load 20|min @0", "10"}, {"load 20|min -3", "-3"}, {"load 20|min r1", "7"},
    {"load 99|min @2 - @0", "20"},
    {"load 20|max @1", "200"}, {"load 20|max 900", "900"}, {"max r1", "7"},
    {"load 5|max @2 - @0", "20"},
    {"load 60|adds @1", "255"}, {"load 3|adds -9", "0"}, {"load 3|adds r1", "10"},
    {"load 1|adds @2 - @0", "21"},
    {"load 60|subs @1", "0"}, {"load 900|subs 1", "255"}, {"load 9|subs r1", "2"},
    {"load 50|subs @2 - @0", "30"},
    {"load 1|avg @0", "6"}, {"load -8|avg 2", "-3"}, {"load 1|avg r1", "4"},
    {"load 3|dist @0", "7"}, {"load 3|dist -300", "303"}, {"load 9|dist r1", "2"},
    {"load 12|and @0", "8"}, {"load -1|and 300", "300"}, {"load 12|and r1", "4"},
    {"load 12|or @0", "14"}, {"load 1|or 256", "257"}, {"load 12|or r1", "15"},
    {"load 12|xor @0", "6"}, {"load 5|xor -1", "-6"}, {"load 12|xor r1", "11"},
    {"load 99|minnot @1", "55"}, {"load 9|minnot @1", "9"},
    {"load 9|keepge @2, 30", "9"}, {"load 9|keepge @2, 31", "0"},
    {"load 9|keeple @1, 200", "9"}, {"load 9|keeple @1, 199", "0"},
    {"load 9|keepeq @0, 10", "9"}, {"load 9|keepeq @0, 11", "0"}, {"load 9|keepeq @0, 9", "0"},
    {"not", "255"}, {"load 300|not", "-45"}, {"load 100|double", "200"}, {"load 128|double", "255"},
    {"load 100|add @1", "300"}, {"add -4", "-4"}, {"load 1|add r1", "8"},
    {"sub @1", "-200"}, {"sub -4", "4"}, {"load 1|sub r1", "-6"},
    {"load 3|mul @1", "600"}, {"load 3|mul -4", "-12"}, {"load 3|mul r1", "21"},
    {"load 99|div @0", "9"}, {"load -7|div 2", "-3"}, {"load 50|div r1", "7"},
    {"load 5|div 0", "5"},
    {"load 99|mod @0", "9"}, {"load -7|mod 2", "-1"}, {"load 50|mod r1", "1"},
    {"load 5|mod 0", "5"},
    {"load 5|negate", "-5"},
    {"load 4|avgnot @1", "30"}, {"load 99|root", "9"}, {"load 100|root", "10"}, {"load -4|root", "0"},
    {"load 1|repeat 62, 0|mul 2|end|sub 1|root", "2147483647"},
    {"load 9|scale 98304", "13"}, {"load 200|scale 131072", "255"}, {"load -9|scale 65536", "0"},
    {"addup 2, 2|addup 2, 1|load @0|done", "495"},
    {"load 1|repeat 63, 0|mul 2|end|div -1|sub 1", "9223372036854775807"},
    {"load 1|repeat 63, 0|mul 2|end|mod -1", "0"},

    {"load 4|store r7|load 0|load r7", "4"}, {"load 4|swap r1|mul 10|add r1", "74"},
    {"count r1|load r1", "8"}, {"load 300|gather r1|load r1", "307"},

    {"load 10|ifeq @0|load 1|end", "1"}, {"load 3|ifeq 4|load 1|end", "3"},
    {"load 7|ifeq r1|load 1|end", "1"},
    {"load 10|ifne @0|load 1|end", "10"}, {"load 3|ifne 4|load 1|end", "1"},
    {"load 7|ifne r1|load 1|end", "7"},
    {"load 10|iflt @0|load 1|end", "10"}, {"load -3|iflt 0|load 1|end", "1"},
    {"load 6|iflt r1|load 1|end", "1"},
    {"load 11|ifgt @0|load 1|end", "1"}, {"load -3|ifgt 0|load 1|end", "-3"},
    {"load 7|ifgt r1|load 1|end", "7"},
    {"load 'e'|ifin \"aeiou\"|load 1|end", "1"}, {"load 'e' + 128|ifin \"e\"|load 1|end", "229"},
    {"load 5|ifrange 5, 9|load 1|end", "1"}, {"load 9|ifrange 5, 9|load 1|end", "1"},
    {"load 10|ifrange 5, 9|load 1|end", "10"},
    {"seek 3|iflast|load 1|end", "1"}, {"seek 2|iflast|load 1|end", "0"},
    {"ifeq 0|load 1|else|load 2|end", "1"}, {"ifne 0|load 1|else|load 2|end", "2"},
    {"ifne 0|load 1|else|load 2|else|add 1|end", "3"}, {"end|else|nop|load 2", "2"},
    {"ifeq 0|ifne 0|load 1|else|load 2|end|add 10|else|load 3|end", "12"},
    {"repeat 2, 0|repeat 3, 0|add 1|done|mul 2", "12"},

    {"load 40|while|count r0|div 2|end|load r0", "6"}, {"while|load 5|end", "0"},
    {"load 3|times|add 10|end", "33"}, {"load -3|times|add 10|end", "-3"},
    {"load 3|times|move 2|end|position", "6"},
    {"each|gather r0|end|load r0", "495"}, {"scan|add @0|end", "495"},
    {"seek 2|each|end|position", "2"},
    {"each|input 1|gather r0|end|load r0", "495"}, {"own|load 4|each|load 5|end", "4"},
    {"repeat 2, 2|add @0|end", "40"}, {"seek 3|repeat 2, -2|add @0|end|add @0", "710"},
    {"repeat 0, 1|load 1|end", "0"},
    {"load 1|highest 3, 1|add @0|end", "201"}, {"load -900|highest 2, 1|add @0|end", "-700"},
    {"seek 1|lowest 3, 1|load @0|end", "30"}, {"total 2, 2|load @0|end", "40"},
    {"total 4, 1|load @0|end", "255"},
    {"sum 4, 1|load @0|end", "239"}, {"argmax", "3"}, {"own|not|argmax", "0"},
    {"load -1|vote 2, 1, 1|tallies 3|argmax", "1"},
    {"load 8|total 0, 1|load @0|end", "8"}, {"lowest 2, 2|highest 2, 1|load @0|done", "200"},

    {"seek 1|load @1", "30"}, {"seek 3|move -2|load @0", "200"}, {"load 2|jump|load @0", "30"},
    {"move -9|position", "-9"}, {"length", "4"}, {"reverse|load @0", "255"},
    {"reverse|reverse|load @0", "10"},
    {"cells 2|load @0", "-14326"}, {"cells 2|reverse|load @0", "-226"}, {"cells 3|length", "1"},
    {"cells 8|length", "0"},
    {"input 1|load @0", "97"}, {"seek 1|reverse|input 3|load @1", "99"}, {"input 2|length", "4"},
    {"load 5|vote 2, -3|tallies 2|load @1", "-15"},
    {"load 5|aim 7|vote 1|vote 2|tallies 8|load @7", "15"},
    {"load 5|aim 255|vote 1, 2|tallies 999|length|add @0", "266"},
    {"load 1|repeat 31, 0|mul 2|end|vote 1|tallies 1|load @0", "-2147483648"},
};
// clang-format on

// These are whole programs.
constexpr OpcodeCase kOutputCases[] = {
    {"say \"hidden\"", ""},
    {"say \"a\"|output|say \"b\"", "ab"},
    {"output|say \"a\"|.strand|say \"b\"|.strand|output|say \"c\"", "ac"},
    {"output|load 0x4241|emit|emit 2", "AAB"},
    {"output|say \"abcdef\"|drop|drop 2", "abc"},
    {"output|say \"a\"|drop 8|say \"b\"", "b"},
    {"output|input 1|copy|reverse|copy", "abccba"},
    {"output|say \"abcde\"|own|cells 2|reverse|copy", "abcdecdab"},
    {"output|say \"abc\"|seek 1|load 'X'|poke|move -5|poke", "aXc"},
    {"seek 2|load 'c'|poke|own|each|add 1|print|end|reverse|seek 0|output|load '-'|poke|move "
     "1|poke",
     "--c11100"},
    {"output|say \"a\"|halt|say \"b\"|.strand|output|say \"c\"", "ac"},
    {"output|repeat 2, 0|say \"a\"", "aa"},
    {".byte 0x7E, 0x85, 0x7F|output|say \"a\"", "a"},

    // Motifs: 6 is one bit from 7 and from 4, and two from 0.
    {".tag 7|say \"x\"|.strand|.tag 0|say \"y\"|.strand|output|bind 6|copy", "x"},
    {".tag 7|say \"x\"|.strand|.tag 4|say \"y\"|.strand|output|bind 6|copy", "y"},
    {"say \"x\"|.strand|output|bind 0|copy|.strand|.tag 0|say \"y\"", ""},
    {"output|code later|load @1|print|.strand later|nop", "1"},
    {"output|code 0|length|print", "4"},
    {"output|code later|exec|print|.strand later|load 6|mul 7", "42"},
    {"say 0x2C, 0, 0x2C|output|own|exec|seek 1|load '-'|poke", ",-,0"},
    {"output|count r0|code 0|load r0|print|exec", "123456789"},
    {"output|code other|exec|say \"b\"|.strand other|say \"a\"|halt", "a"},
    {"load 2|vote 1|.strand|output|tallies 1|load @0|print|.strand|load 9|vote 1", "2"},
};

Bytes assembled(std::string source) {
  std::ranges::replace(source, '|', '\n');
  return assemble(source);
}

std::string output_of(const Bytes& bytecode) {
  const Bytes numbers = {10, 200, 30, 255};
  const std::array<ByteView, 2> inputs = {numbers, bytes_of("abc")};
  return std::string(text_of(Interpreter().run(Program(bytecode), inputs)));
}

TEST(Opcodes, LeaveTheDocumentedAccumulator) {
  for (const auto& [source, output] : kAccumulatorCases) {
    EXPECT_EQ(output_of(assembled(fmt::format("output|load 7|swap r1|{}|print", source))), output)
        << source;
  }
}

TEST(Opcodes, GiveTheDocumentedOutput) {
  for (const auto& [source, output] : kOutputCases) {
    EXPECT_EQ(output_of(assembled(source)), output) << source;
  }
}

TEST(Opcodes, EachHasACaseAndARowInTheDocs) {
  std::set<uint8_t> used;
  for (const auto cases : {std::span<const OpcodeCase>(kAccumulatorCases), {kOutputCases}}) {
    for (const OpcodeCase& example : cases) {
      for (const uint8_t byte : assembled(example.source)) used.insert(byte);
    }
  }
  const Bytes page = read_file(RATOON_SOURCE_DIR "/docs/machine.md", 1 << 20);
  for (const Form& form : kForms) {
    if (form.op == Op::kReserved) continue;
    EXPECT_TRUE(used.contains(form.opcode)) << form.mnemonic << " " << int{form.opcode};
    // A row opens with the mnemonic's first opcode.
    const auto* first = std::ranges::find(kForms, form.op, &Form::op);
    const std::string row = fmt::format("| {:02X} | `{}", first->opcode, form.mnemonic);
    EXPECT_NE(text_of(page).find(row), std::string_view::npos) << row;
  }
}

TEST(Operands, AreDealtInTurnAndDefaultToZero) {
  const auto decoded = [](const Bytes& bytes) {
    size_t at = 0;
    const Instruction in = read_instruction(bytes, at);
    EXPECT_EQ(at, bytes.size());
    return std::pair(in.a, in.b);
  };
  EXPECT_EQ(decoded({0x0B}), std::pair(0, 0));
  EXPECT_EQ(decoded({0x0B, 0x85, 0x83}), std::pair(5, -2));
  EXPECT_EQ(decoded({0x0B, 0x85, 0x80, 0x81, 0x84}), std::pair(133, 256));
  EXPECT_EQ(decoded({0x1E, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF}), std::pair(kMaxUnsigned, 0));
  EXPECT_EQ(decoded({0x33, 0x8B}), std::pair(3, 0));
}

}  // namespace
}  // namespace ratoon
