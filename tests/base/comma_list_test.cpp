#include "ratoon/base/comma_list.h"

#include "ratoon/base/options.h"
#include "ratoon/run/recipe.h"
#include "support/support.h"

namespace ratoon {
namespace {

TEST(CommaList, QuotesKeepAnItemWhole) {
  EXPECT_THAT(*split_comma_list(R"( a b , "c, ""d""" ,12" disc)"),
              ElementsAre("a b", R"(c, "d")", R"(12" disc)"));
  for (const char* wrong : {"", "a,", "a,,b", R"("a)", R"("a"b)"}) {
    EXPECT_FALSE(split_comma_list(wrong)) << wrong;
  }
}

TEST(CommaList, AnyItemsComeBackAsTheyWere) {
  Random random(0, "lists");
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> items(1 + random.below(3));
    for (std::string& item : items) {
      for (size_t left = random.below(5); left > 0; --left) item += "a, \"\\"[random.below(5)];
    }
    ASSERT_EQ(split_comma_list(join_comma_list(items)), items);
    const auto loose = split_comma_list(items[0]);
    ASSERT_TRUE(!loose || split_comma_list(join_comma_list(*loose)) == loose);
  }
}

TEST(CommaList, ARecipesListKeepsItsItemsAndSoDoTheStoredSettings) {
  std::vector<std::string> drop, costs;
  OptionTable table;
  table.add("drop", drop, "");
  table.add("costs", costs, "");
  apply_recipe_text(R"(drop = ["weight, kg", "id"]
                       costs = [[0, 1], [10, 0]])",
                    "r.toml", table);
  EXPECT_THAT(drop, ElementsAre("weight, kg", "id"));
  EXPECT_THAT(costs, ElementsAre("0", "1", "10", "0"));
  EXPECT_EQ(table.stored().at("drop"), R"("weight, kg",id)");
}

}  // namespace
}  // namespace ratoon
