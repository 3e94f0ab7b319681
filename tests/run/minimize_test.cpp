#include "ratoon/run/minimize/evaluation_log.h"
#include "support/support.h"

namespace ratoon {
namespace {

constexpr std::string_view kSampleSpace = R"(
value = { low = 1e-5, high = 1.0, log = true, start = 0.5 }
layers = { type = "integer", low = -8, high = 8 }
kind = ["a,b", "=c", "two\nlines", "", 1.5, true]
)";

TEST(EvaluationLog, GivesBackItsWholeRowsWhereverItIsCutAndSurvivesDamage) {
  const Scratch scratch;
  const Tuning tuning{read_space_file(scratch.write("space.toml", kSampleSpace)), {"true"}};
  Random random(1, "test");
  std::vector<LoggedEvaluation> rows;
  EvaluationLog log(scratch.path());
  log.open(tuning, 0);
  for (size_t i = 0; i < 6; ++i) {
    const std::vector<double> values = {0.5 + random.uniform() / 2, i - 3.0, 1.0 * i};
    rows.push_back({i + 1, values, {-random.uniform()}, i == 2 ? "no \"number\", alas" : ""});
    log.append(tuning, rows.back());
  }
  const Bytes whole = read_file(scratch / kEvaluationsFile, 1 << 20);
  size_t count = 0;
  for (size_t size = 0; size <= whole.size(); ++size) {
    scratch.write(kEvaluationsFile, ByteView(whole).first(size));
    const LogContents contents = read_evaluations(scratch.path(), tuning);
    ASSERT_GE(contents.rows.size(), count);
    count = contents.rows.size();
    for (size_t i = 0; i < count; ++i) {
      EXPECT_EQ(contents.rows[i].values, rows[i].values);
      EXPECT_EQ(contents.rows[i].scores, rows[i].scores);
      EXPECT_EQ(contents.rows[i].failure, rows[i].failure);
    }
  }
  EXPECT_EQ(count, rows.size());
  for (int trial = 0; trial < 200; ++trial) {
    scratch.write(kEvaluationsFile, mutated(whole, random));
    EXPECT_THAT(input_error([&] { read_evaluations(scratch.path(), tuning); }),
                testing::AnyOf("no error", HasSubstr(kEvaluationsFile)));
  }
}

TEST(SpaceFile, IsReadOrRefusedByNameWhateverItHolds) {
  const Scratch scratch;
  Random random(2, "test");
  for (int trial = 0; trial < 200; ++trial) {
    const Bytes text = mutated({kSampleSpace.begin(), kSampleSpace.end()}, random);
    EXPECT_THAT(input_error([&] { read_space_file(scratch.write("space.toml", text)); }),
                testing::AnyOf("no error", HasSubstr("space.toml")));
  }
}

}  // namespace
}  // namespace ratoon
