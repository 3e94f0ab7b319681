#include <cmath>

#include "ratoon/data/encode/scales.h"
#include "ratoon/data/read/csv.h"
#include "ratoon/data/read/npy.h"
#include "ratoon/data/table/cell_text.h"
#include "ratoon/data/table/dates.h"
#include "ratoon/run/task.h"
#include "support/support.h"

namespace ratoon {
namespace {

Reader reader_of(ByteView bytes) {
  return [bytes](std::span<uint8_t> into) mutable {
    const size_t count = std::min(into.size(), bytes.size());
    std::copy_n(bytes.begin(), count, into.begin());
    bytes = bytes.subspan(count);
    return count;
  };
}

Dataset csv(std::string_view text, const ReadOptions& options = {}) {
  return read_csv(reader_of(bytes_of(text)), options);
}

Task task_of(Dataset data, const TaskOptions& options = {}) {
  Workers workers(1);
  choose_target(data, {});
  return make_task(data, nullptr, options, workers);
}

TEST(CellText, ReadsNumbersAsPeopleWriteThem) {
  for (const auto& [text, value] : std::map<std::string, double>{{"1.5e3", 1500},
                                                                 {"+.5", 0.5},
                                                                 {"1,234,567.5", 1234567.5},
                                                                 {"1 234", 1234},
                                                                 {"$-3", -3},
                                                                 {"-€ 3", -3},
                                                                 {"(12.5)", -12.5},
                                                                 {"50 %", 0.5},
                                                                 {"−2", -2}}) {
    EXPECT_EQ(parse_number(text, Decimal::kPoint), value) << text;
  }
  EXPECT_EQ(parse_number("-1.234,5", Decimal::kComma), -1234.5);
  for (const char* text : {"", "1,5", "0,123", "1.2.3", "12a", "--1", "nan", "$", "1-2", "0x10"}) {
    EXPECT_EQ(parse_number(text, Decimal::kPoint), std::nullopt) << text;
  }
  EXPECT_EQ(parse_number("1.5", Decimal::kComma), std::nullopt);
}

TEST(CellText, ReadsDatesAsDays) {
  for (const char* text : {"2000-03-01", "2000/3/1", "1.3.2000", "01/03/2000", "1/3/00",
                           "1 March 2000", "01-MAR-00", "Mar 1, 2000"}) {
    EXPECT_EQ(parse_date(text, DateOrder::kDayFirst), 11017) << text;
  }
  EXPECT_EQ(parse_date("3/1/2000 6:00 PM", DateOrder::kMonthFirst), 11017.75);
  EXPECT_EQ(parse_date("2000-03-01T12:00:00.000+01:00", DateOrder::kDayFirst), 11017.5);
  for (const char* text : {"2001-02-29", "2000-03-01x", "1.2.3", "10-19", "20000301"}) {
    EXPECT_EQ(parse_date(text, DateOrder::kDayFirst), std::nullopt) << text;
  }
}

TEST(Csv, ReadsBackAnyCellsThatItWrote) {
  Random random(0, "cells");
  std::vector<std::string> cells(400'000);  // More than one chunk, and than 16-bit codes can count.
  std::string text = "a,b\n";
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = "x";
    const std::string_view letters = "abcdefgh,;\"\n\r '";
    while (!random.one_in(6)) cells[i] += random.pick(letters);
    cells[i] += 'y';
    text += csv_cell(cells[i]) + (i % 2 == 0 ? "," : random.one_in(2) ? "\r\n" : "\n");
  }
  ReadOptions options;
  options.header = Header::kYes;
  const Table table = csv(text, options).table;
  ASSERT_EQ(2 * table.rows, cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const Column& column = table.columns[i % 2];
    ASSERT_EQ(column.texts[column.code(i / 2)], cells[i]) << i;
  }
}

TEST(Csv, ALongColumnOfNumbersKeepsItsValuesAndNamesALateStray) {
  std::string text = "x;y\n";
  for (int i = 0; i < 13'000; ++i) text += fmt::format("{},25;{}\n", i, i % 2);
  const Dataset data = csv(text + "NA;1\n\noops;0\n");
  const Column& column = data.table.columns[0];
  EXPECT_TRUE(column.texts.empty());
  EXPECT_EQ(column.number(5), 5.25);
  EXPECT_EQ(column.number(12'999), 12'999.25);
  EXPECT_TRUE(std::isnan(column.number(13'000)));
  EXPECT_THAT(input_error([&] { task_of(data); }),
              HasSubstr("line 13004, column 'x': 'oops' is not a number"));
}

TEST(Csv, KeepsFormulasFromRunning) {
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell("-2+3+cmd|' /C calc'!A0"), "'-2+3+cmd|' /C calc'!A0");
  EXPECT_EQ(csv_cell("=1+1", true), "=1+1");
  for (const char* label : {"-1", "+ve", "=", ">50K"}) EXPECT_EQ(csv_cell(label), label);
}

TEST(Readers, SurviveFuzzing) {
  Random random(0, "table fuzz");
  const std::string_view table =
      "Title\n\nid;when;\"si\"\"ze\";kind\n1;2020-01-02;1,5;a\n2;3/4/2021;NA;\"b\nc\"\n3;;2,5;a\n";
  std::string array("\x93NUMPY\x01\x00\x3a\x00", 10);
  array += "{'descr': '>i2', 'fortran_order': True, 'shape': (3, 2), }abcdefghijkl";
  std::array<size_t, 2> accepted{};
  for (int i = 0; i < 3000; ++i) {
    const Bytes text = mutated(Bytes(table.begin(), table.end()), random);
    accepted[0] += input_error([&] { task_of(csv(text_of(text))); }) == "no error";
    const Bytes bytes = mutated(Bytes(array.begin(), array.end()), random);
    accepted[1] +=
        input_error([&] { task_of(examples_in(read_npy(reader_of(bytes)))); }) == "no error";
  }
  EXPECT_THAT(accepted, testing::Each(testing::Gt(20)));
}

TEST(Scale, KeepsFewValuesApartAndIgnoresOutliers) {
  std::vector<double> numbers(5000);
  for (size_t i = 0; i < 256; ++i) numbers.end()[-256 + static_cast<int>(i)] = i / 255.0;
  const Scale pixels = quantile_scale(numbers);
  for (int i = 0; i < 256; ++i) EXPECT_EQ(pixels.level(i / 255.0), i);

  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = 1e9 + i / 100.0;
  numbers.back() = 1e300;
  const Scale fine = quantile_scale(numbers);
  EXPECT_TRUE(fine.needs_doubles);
  EXPECT_NEAR(fine.level(1e9 + 25), 128, 3);
}

TEST(Encoding, IsLearnedFromTrainingRowsAlone) {
  const auto scales = [](const std::vector<uint32_t>& changed_rows) {
    std::string text = "x,kind,y\n";
    for (uint32_t row = 0; row < 100; ++row) {
      const bool is_changed = std::ranges::count(changed_rows, row) > 0;
      text += fmt::format("{},{},{}\n", is_changed ? -7.5 : row * 0.37,
                          is_changed ? 'z' : "abc"[row % 3], row % 2);
    }
    TaskOptions options;
    options.split = SplitRule::kOrder;  // The usual split would follow the changed values.
    return task_of(csv(text), options);
  };
  const Task plain = scales({}), changed = scales(plain.held_out.rows);
  EXPECT_EQ(plain.held_out.size(), 10);
  EXPECT_EQ(changed.schema.encoding.scales[0].cuts, plain.schema.encoding.scales[0].cuts);
  EXPECT_EQ(changed.schema.input_names(), plain.schema.input_names());
}

TEST(Resampling, WeighsClassesAndMovesPictures) {
  Workers workers(1);
  Random random(0, "resampling");
  const Examples two =
      match({{2, 7}, {"0", "1"}}, byte_data({2, 7}, random_bytes(28, random), {0, 1}), workers)
          .known;
  const Examples heavy = weighted(two, std::array{1.0, 3.0}, random);
  EXPECT_THAT(heavy.labels, testing::UnorderedElementsAre(0, 1, 1, 1));

  const Examples flipped = augmented(two, {{2, 7}, {}}, {.flip = true}, random);
  ASSERT_THAT(flipped.labels, ElementsAre(0, 1, 0, 1));
  for (size_t i = 0; i < 14; ++i)
    EXPECT_EQ(flipped.inputs[3][i], two.inputs[1][i / 7 * 7 + 6 - i % 7]);
  const Examples moved = augmented(two, {{14}, {}}, {.shift = 1, .copies = 3}, random);
  ASSERT_EQ(moved.size(), 8);
  for (size_t i = 2; i < 8; ++i) {
    EXPECT_TRUE(std::equal(moved.inputs[i], moved.inputs[i] + 13, two.inputs[i % 2] + 1) ||
                std::equal(moved.inputs[i] + 1, moved.inputs[i] + 14, two.inputs[i % 2]));
  }
}

}  // namespace
}  // namespace ratoon
