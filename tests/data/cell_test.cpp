#include <cmath>

#include "ratoon/base/category_codes.h"
#include "ratoon/data/encode/scales.h"
#include "ratoon/data/read/csv.h"
#include "ratoon/data/table/cell_text.h"
#include "ratoon/data/table/dates.h"
#include "ratoon/run/task.h"
#include "support/support.h"

namespace ratoon {
namespace {

Dataset table_in(std::string_view text, const ReadOptions& options = {}) {
  return read_csv(
      [&](std::span<uint8_t> into) {
        const size_t count = text.copy(reinterpret_cast<char*>(into.data()), into.size());
        text.remove_prefix(count);
        return count;
      },
      options);
}

TEST(Dates, MayBeMonthsOrHaveZonesAndFractions) {
  for (const char* text : {"2000-04", "04/2000", "2000M04", "2000-Q2", "Q2 2000", "Apr-00",
                           "Apr-2000", "Saturday, April 1, 2000"}) {
    EXPECT_EQ(parse_date(text, DateOrder::kDayFirst), 11048) << text;
  }
  for (const char* text : {"2000-04-01 18:00 CEST", "2000-04-01T18:00:00+02:00[Europe/Berlin]",
                           "1/4/2000 6:00:00.000 PM", "1/4/2000 6:00 p.m. EST",
                           "Sat, 01 Apr 2000 18:00:00 GMT", "Sat Apr  1 18:00:00 UTC 2000"}) {
    EXPECT_EQ(parse_date(text, DateOrder::kDayFirst), 11048.75) << text;
  }
  EXPECT_EQ(parse_date("12:00:00.5 AM", DateOrder::kDayFirst), 0.5 / 86400);
  for (const char* text : {"2019-13", "4711-03", "2019-Q5", "201903", "13:00 AM", "10:30 or so"})
    EXPECT_EQ(parse_date(text, DateOrder::kDayFirst), std::nullopt) << text;
}

TEST(Dates, OfTwoDigitsLieAheadOnlyIfTheyRunOnFromThePresent) {
  const int now = present_year();
  for (const auto& [first, last] : {std::pair(now - 95, now - 1),
                                    {now - 98, now - 60},
                                    {now - 20, now + 6},
                                    {now + 1, now + 5}}) {
    std::string text = "day\n";
    for (int year = first; year <= last; ++year) text += fmt::format("25/01/{:02}\n", year % 100);
    const Column column = table_in(text).table.columns[0];
    for (int year = first; year <= last; ++year)
      EXPECT_EQ(year_of(column.number(year - first)), year);
  }
}

TEST(Units, FollowANumber) {
  const auto in = [](const char* unit, const char* text) {
    return parse_quantity(text, {.decimal = Decimal::kPoint, .unit = unit});
  };
  EXPECT_EQ(in("kg", "1,070.5 kg"), 1070.5);
  EXPECT_EQ(in("kg/m2", "-2e1kg/m2"), -20);
  EXPECT_EQ(in("eV", "3eV"), 3);
  EXPECT_EQ(in("years", "1 year"), 1);
  EXPECT_EQ(in("kg", "70"), 70);
  EXPECT_EQ(in("kg", "70 lb"), std::nullopt);
  EXPECT_EQ(in("m", "70 ms"), std::nullopt);
  EXPECT_EQ(in("k", "900"), std::nullopt);
}

TEST(Tails, PartExtremesFromOrdinaryNumbersAtAnyScale) {
  Random random(0, "tails");
  for (int round = 0; round < 100; ++round) {
    const double unit = std::pow(10, random.between(-20, 20)) * random.sign();
    const double spread = 2 * random.uniform();
    std::vector<double> numbers(3000);
    for (double& number : numbers)
      number = std::exp(spread * (random.uniform() + random.uniform()));
    const double ordinary = std::ranges::max(numbers), extreme = 20 * ordinary;
    for (int i = random.between(1, 30); i > 0; --i) numbers.push_back(extreme * i);
    for (double& number : numbers) number *= unit;
    std::ranges::sort(numbers);
    Tails tails(numbers);
    for (const double number : numbers) tails.add(number);
    for (const Scale& scale :
         {Scale{tails.cuts(unit > 0 ? 1 : -1, false)}, scale_with_tails(numbers)}) {
      ASSERT_THAT(scale.cuts.size(), testing::AllOf(testing::Gt(0), testing::Lt(256)));
      EXPECT_NE(scale.level(ordinary * unit), scale.level(extreme * unit)) << round;
    }
  }
}

TEST(CategoryCodes, UnpackToOneHotBytes) {
  for (size_t count = 1; count <= kCategoriesPerByte; ++count) {
    for (size_t index = 0; index <= count; ++index) {
      const Bytes packed = {index < count ? category_code(index, count) : uint8_t{0}, 77};
      Bytes bytes(count + 1, 1), expected(count + 1);
      expected[index] = 255;
      expected[count] = 77;
      unpack_codes(Bytes{static_cast<uint8_t>(count), 1}, packed.data(), bytes.data());
      ASSERT_EQ(bytes, expected);
    }
  }
}

TEST(Readers, SurviveFuzzingWithAModel) {
  const std::string_view rows =
      "70,5 kg;2019-03;yes;a;u\n8 kg;Sat Apr 1 18:00 UTC 2000;no;b;v\n;;;;\n9,5 kg;1/24/00 6:00 "
      "PM;no;a;u\n";
  Workers workers(1);
  Dataset data = table_in(fmt::format("w;t;b;c;y\n{}", rows));
  choose_target(data, {});
  const Schema schema = make_task(data, nullptr, {}, workers).schema;
  ReadOptions options = schema.informed({});
  options.keeps_empty_rows = true;
  EXPECT_EQ(inputs_of(schema, table_in(rows, options), workers).size(), 4);
  Random random(0, "new data fuzz");
  size_t accepted = 0;
  for (int i = 0; i < 3000; ++i) {
    const Bytes text = mutated(Bytes(rows.begin(), rows.end()), random);
    std::vector<std::string> notes;
    accepted += input_error([&] {
                  new_inputs_of(schema, table_in(text_of(text), options), workers, notes);
                }) == "no error";
    input_error([&] {
      Dataset other = table_in(text_of(text));
      choose_target(other, {});
      make_task(other, nullptr, {}, workers);
    });
  }
  EXPECT_GT(accepted, 20);
}

}  // namespace
}  // namespace ratoon
