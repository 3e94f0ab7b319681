#include "ratoon/language/assembler.h"
#include "ratoon/language/disassembler.h"
#include "ratoon/machine/interpreter.h"
#include "support/support.h"

namespace ratoon {
namespace {

const Path kPrograms = RATOON_SOURCE_DIR "/programs";

std::string error_in(std::string_view source) {
  return input_error([&] { assemble(source, "f"); });
}

TEST(Assembler, WritesTheDocumentedBytes) {
  EXPECT_THAT(assemble("seek 300\nmin @-1\n.strand\nvote 1, -1\nsay \"A\""),
              ElementsAre(0x1E, 0xAC, 0x82, 0x3B, 0x81, 0x00, 0x32, 0x82, 0x81, 0x2B, 0xC1));
  EXPECT_TRUE(assemble("; nothing\n\n.strand").empty());
}

TEST(Assembler, EvaluatesConstantsAndNames) {
  EXPECT_EQ(assemble(".const W = 4 * (5 + 2)\n.name sum = r3\nadd sum\nmax @(W + 1) - @-W\nload "
                     "'a' % 0x10 - 7 / 2"),
            assemble("add r3\nmax @29 - @-28\nload -2"));
}

TEST(Assembler, GivesNamedStrandsTagsOfTheirOwn) {
  EXPECT_EQ(assemble(".tag 1\n.strand a\ncode b\n.strand b\nbind a"),
            assemble(".tag 1\n.strand\n.tag 2\ncode 3\n.strand\n.tag 3\nbind 2"));
}

TEST(Assembler, ExpandsMacrosWithEachArgumentAsOneValue) {
  EXPECT_EQ(assemble(".macro scale n\nmul n * 2\n.endmacro\n"
                     ".macro both cell, n\nload cell\nscale n + 1\n.endmacro\nboth @-3, 1 + 1"),
            assemble("load @-3\nmul 6"));
}

TEST(Assembler, LooksForIncludesBesideTheIncludingFile) {
  const Scratch scratch;
  scratch.write("lib/inner.rasm", ".const N = 3");
  scratch.write("lib/outer.rasm", ".include \"inner.rasm\"\nload N\n");
  EXPECT_EQ(assemble_file(scratch.write("main.rasm", ".include \"lib/outer.rasm\"\nadd N")),
            assemble("load 3\nadd 3"));
  scratch.write("lib/bad.rasm", "\n  lod 1");
  EXPECT_THAT(
      input_error([&] { assemble_file(scratch.write("main.rasm", ".include \"lib/bad.rasm\"")); }),
      HasSubstr("lib/bad.rasm:2:3:"));
  EXPECT_THAT(
      input_error([&] { assemble_file(scratch.write("self.rasm", ".include \"self.rasm\"")); }),
      HasSubstr("use itself"));
}

TEST(Assembler, ReadsSourceAsEditorsSaveIt) {
  const Bytes clean = assemble("load r1\nsay \"A;b\"\n");
  EXPECT_EQ(assemble("\xEF\xBB\xBF; caf\xC3\xA9\r\n\r\n\tLOAD  R1 \r\nSay \"A;b\" ; done"), clean);
  EXPECT_EQ(assemble(".STRAND\rload r1\rsay \"A;b\"\r"), clean);
  EXPECT_THAT(error_in("nop\r\n\r\n?"), HasSubstr("f:3:1:"));
}

TEST(Assembler, NamesTheLineTheColumnAndTheCause) {
  const std::pair<const char*, const char*> faults[] = {
      {"nop\n  lod 1", "f:2:3: there is no instruction or macro 'lod'"},
      {".strnd", "f:1:1: there is no directive"},
      {"load", "f:1:5: expected a number before the end of the line"},
      {"load 1 2", "f:1:8: expected the end of the line, not '2'"},
      {"load X", "f:1:6: 'X' is not defined"},
      {"store 3", "f:1:7: expected a register"},
      {"minnot 3", "f:1:8: expected '@'"},
      {"repeat 3", "f:1:9: expected ','"},
      {"vote 1, 64", "f:1:9: 64 is out of range here; it must be from -64 to 63"},
      {"seek -1", "f:1:6: -1 is out of range"},
      {"load 1 / 0", "f:1:8: division by zero"},
      {"load 0x7FFFFFFFFFFFFFFF * 2", "does not fit"},
      {"load 12ab", "f:1:6: '12ab' is not a number"},
      {"say \"abc", "f:1:5: the closing quote is missing"},
      {"say \"\\q\"", "f:1:5: unknown escape"},
      {"say \"\xC3\xA9\"", "f:1:5: the text holds the byte 195"},
      {".const A = 1\n.const A = 2", "f:2:8: 'A' is already defined at f:1:8"},
      {".strand a\nbind a", "f:2:6: bind needs an earlier strand"},
      {"code nowhere", "f:1:6: 'nowhere' is not defined"},
      {"nop\n.tag 1", "f:2:1: .tag must come first"},
      {".strand a\n.strand\n.tag 1", "f:3:1: a named strand already has the tag 1"},
      {".macro m\nnop", "f:1:8: the macro 'm' has no .endmacro"},
      {".macro load\n.endmacro", "already an instruction"},
      {".macro m a\n.endmacro\nm", "f:3:1: the macro takes 1 arguments, not 0"},
      {".macro m\nlod\n.endmacro\nm",
       "f:2:1: there is no instruction or macro 'lod'\nf:4:1: in this use"},
      {".macro m\nm\n.endmacro\nm", "does one use itself?"},
      {".macro m a\nm a + a + a + a\n.endmacro\nm 1", "a line expands to over"},
      {".include \"gone.rasm\"", "f:1:1: cannot include gone.rasm: No such file"},
      {"\xFF\xFEn", "f:1:1: unexpected byte 0xff"},
  };
  for (const auto& [source, message] : faults) EXPECT_THAT(error_in(source), HasSubstr(message));
  EXPECT_THAT(error_in("load " + std::string(100000, '(')), HasSubstr("nested over 200 deep"));
}

TEST(Assembler, SurvivesFuzzing) {
  Random random(0, "source fuzz");
  const std::array sources = {read_file(kPrograms / "word_count.rasm", 1 << 16),
                              read_file(kPrograms / "calculator.rasm", 1 << 16)};
  size_t refused = 0;
  for (int i = 0; i < 3000; ++i) {
    const std::string message = error_in(text_of(mutated(random.pick(sources), random)));
    refused += message != "no error";
    ASSERT_TRUE(message == "no error" || message.starts_with("f:")) << message;
  }
  EXPECT_THAT(refused, AllOf(testing::Gt(500), testing::Lt(2900)));
}

TEST(Disassembler, IndentsBlocksAndKeepsOddBytes) {
  const std::string source =
      ".strand\n  .tag 5\n  each\n    ifin \"ab\"\n      emit\n    else\n      subs @1 - @-2\n"
      "  done\n  .byte 0x7f  ; reserved\n  .byte 0x33, 0x89  ; store r1\n\n.strand\n  vote -1, 2\n";
  EXPECT_EQ(disassemble(assemble(source)), source);
}

TEST(Disassembler, RoundTripsAnyBytes) {
  Random random(0, "round trip");
  const Bytes real = assemble_file(kPrograms / "calculator.rasm");
  for (int i = 0; i < 4000; ++i) {
    Bytes bytes = i % 2 == 0 ? mutated(real, random)
                             : random_bytes(random.below(i % 3 == 0 ? 4 : 80), random);
    if (i % 5 == 0) std::ranges::replace_if(bytes, [](uint8_t byte) { return byte < 0x30; }, 0);
    ASSERT_EQ(assemble(disassemble(bytes)), bytes) << disassemble(bytes);
  }
}

std::string run_example(const char* name, std::string_view text) {
  const ByteView input = bytes_of(text);
  return std::string(
      text_of(Interpreter().run(Program(assemble_file(kPrograms / name)), {&input, 1})));
}

TEST(ExamplePrograms, DoWhatTheirCommentsSay) {
  EXPECT_EQ(run_example("hello.rasm", "World"), "Hello, World!\n");
  EXPECT_EQ(run_example("word_count.rasm", "one  two\n\tthree\n"), "2 3 16\n");
  EXPECT_EQ(run_example("quine.rasm", ""), text_of(assemble_file(kPrograms / "quine.rasm")));
  EXPECT_EQ(run_example("calculator.rasm", "12+30"), "42\n");
  EXPECT_EQ(run_example("calculator.rasm", "12 - 30\n"), "-18\n");
  EXPECT_EQ(run_example("calculator.rasm", "123456*1000000"), "123456000000\n");
}

}  // namespace
}  // namespace ratoon
