#include <atomic>
#include <set>

#include "ratoon/base/archive.h"
#include "ratoon/base/options.h"
#include "ratoon/base/parallel.h"
#include "support/support.h"

namespace ratoon {
namespace {

namespace fs = std::filesystem;

TEST(Random, IsAFunctionOfItsWholeKey) {
  const auto first = [](Random random) { return uint64_t{random.bits()} << 32 | random.bits(); };
  EXPECT_EQ(first({1, "a", 2, 3}), first({1, "a", 2, 3}));
  const std::set distinct = {first({1, "a", 2, 3}), first({2, "a", 2, 3}), first({1, "b", 2, 3}),
                             first({1, "a", 3, 3}), first({1, "a", 2, 4}), first({1, "a", 3, 2})};
  EXPECT_EQ(distinct.size(), 6);
}

TEST(Random, CoversItsRangeEvenly) {
  Random random(0, "test");
  std::map<int, int> counts;
  for (int i = 0; i < 50000; ++i) ++counts[random.between(-2, 2)];
  ASSERT_EQ(counts.size(), 5);
  EXPECT_EQ(counts.begin()->first, -2);
  for (const auto& [value, count] : counts) EXPECT_NEAR(count, 10000, 400) << value;
}

TEST(Workers, RunEachItemOnceAndPassOnExceptions) {
  for (const size_t threads : {1, 2, 5}) {
    Workers workers(threads);
    std::vector<std::atomic<int>> runs(1000), busy(threads);
    workers.for_each(runs.size(), [&](size_t item, size_t worker) {
      EXPECT_EQ(busy.at(worker)++, 0);
      ++runs[item];
      --busy[worker];
    });
    for (const auto& count : runs) EXPECT_EQ(count, 1);
    const auto fail_once = [](size_t item, size_t /*worker*/) {
      if (item == 7) throw InputError("seven");
    };
    EXPECT_EQ(input_error([&] { workers.for_each(20, fail_once); }), "seven");
  }
}

constexpr OutputKind kOld{"an old file",
                          [](ByteView opening) { return text_of(opening) == "old"; }};

TEST(Files, ReplacingKeepsLinksAndPermissionsAndLeavesNothingBehind) {
  const Scratch scratch;
  const Path target = scratch.write("target", "old"), link = scratch / "link";
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(target, link);
  check_output(link, kOld);
  EXPECT_EQ(text_of(read_file(target, 10)), "old");
  write_file(link, bytes_of("new"));
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(text_of(read_file(target, 10)), "new");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 2);
}

TEST(Files, FaultsNameTheFileAndTheCause) {
  const Scratch scratch;
  const Path file = scratch.write("file", "12345");
  EXPECT_THAT(input_error([&] { read_file(scratch / "gone", 9); }),
              HasSubstr("gone: No such file"));
  EXPECT_THAT(input_error([&] { read_file(file, 4); }), HasSubstr("file: larger than the limit"));
  EXPECT_THAT(input_error([&] { read_file(scratch.path(), 9); }), HasSubstr("Is a directory"));
  EXPECT_THAT(input_error([&] { check_output(scratch / "no/x", kOld); }),
              HasSubstr("x: cannot write"));
  EXPECT_THAT(input_error([&] { check_output(scratch.path(), kOld); }), HasSubstr("a folder"));
  EXPECT_THAT(input_error([&] { check_output(scratch / std::string(300, 'x'), kOld); }),
              HasSubstr("too long"));
  EXPECT_THAT(input_error([&] { check_distinct(scratch / "./file", {&file, 1}); }),
              HasSubstr("overwrite"));
}

Bytes sample_archive() {
  Archive archive;
  archive.set_text("note", "a \"quoted\" line\n");
  archive.set_array<float>("weights", std::array{1.5F, -2.0F});
  archive.set_array<uint8_t>("empty", {});
  return archive.serialize();
}

TEST(Archive, KeepsTextsAndArrays) {
  const Archive archive = Archive::parse(sample_archive());
  EXPECT_EQ(archive.text("note"), "a \"quoted\" line\n");
  EXPECT_THAT(archive.array<float>("weights"), ElementsAre(1.5F, -2.0F));
  EXPECT_TRUE(archive.array<uint8_t>("empty").empty());
  EXPECT_EQ(archive.serialize(), sample_archive());
  EXPECT_THAT(input_error([&] { archive.array<int32_t>("weights"); }), HasSubstr("type I32"));
  EXPECT_THAT(input_error([&] { archive.text("other"); }), HasSubstr("'other' is missing"));
}

TEST(Archive, NoticesEveryTruncationAndEveryFlippedBit) {
  const Bytes whole = sample_archive();
  for (size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THROW(Archive::parse(ByteView(whole).first(at)), InputError) << at;
    for (int bit = 0; bit < 8; ++bit) {
      Bytes damaged = whole;
      damaged[at] ^= 1U << bit;
      EXPECT_THROW(Archive::parse(damaged), InputError) << at << " " << bit;
    }
  }
}

class Options : public testing::Test {
 protected:
  enum class Colour { kRed, kBlue };

  Options() {
    table.begin_group("Main");
    table.add("count", count, {1, 1'000'000}, "");
    table.add("rate", rate, {0.0, 1.0}, "");
    table.add("time", time, "");
    table.add("colour", colour, {"red", "blue"}, "");
    table.add("loud", loud, "");
  }

  std::string error(const char* name, const char* text) {
    return input_error([&] { table.set(name, text); });
  }

  size_t count = 3;
  std::optional<double> rate;
  std::optional<Seconds> time;
  Colour colour = Colour::kRed;
  bool loud = false;
  OptionTable table;
};

TEST_F(Options, SetTheirFields) {
  table.set("count", "1e6");
  table.set("rate", "0.25");
  table.set("colour", "blue");
  table.set("loud", "true");
  EXPECT_EQ(count, 1'000'000);
  EXPECT_EQ(rate, 0.25);
  EXPECT_EQ(colour, Colour::kBlue);
  EXPECT_TRUE(loud);
  EXPECT_EQ(table.find("count").fallback, "3");
  for (const auto& [text, seconds] :
       {std::pair{"1.5s", 1.5}, {"2m", 120}, {"250ms", 0.25}, {"1h", 3600}, {"7", 7}}) {
    table.set("time", text);
    EXPECT_EQ(time, Seconds(seconds));
  }
}

TEST_F(Options, NameTheBadValueAndWhatIsAllowed) {
  EXPECT_EQ(error("count", "0"), "count is '0' but must be a whole number from 1 to 1000000");
  for (const char* text : {"-1", "2.5", "", "3x", "99999999999999999999999"}) {
    EXPECT_THAT(error("count", text), HasSubstr("whole number")) << text;
  }
  for (const char* text : {"0s", "-1s", "soon", "nans", "s"}) {
    EXPECT_THAT(error("time", text), HasSubstr("a time above zero")) << text;
  }
  EXPECT_THAT(error("rate", "nan"), HasSubstr("from 0 to 1"));
  EXPECT_THAT(error("colour", "green"), HasSubstr("one of: red, blue"));
  EXPECT_THAT(error("size", "1"), HasSubstr("no option 'size'"));
  EXPECT_EQ(count, 3);
}

}  // namespace
}  // namespace ratoon
