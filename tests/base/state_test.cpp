#include "ratoon/base/state.h"

#include <gmock/gmock.h>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

struct FirstCounter {
  int count = 0;
  void transfer(State& state) { state(count); }
};

struct SecondCounter {
  int count = 0, limit = 7;
  void transfer(State& state) {
    state(count);
    if (state.version(2) >= 2) state(limit);
  }
};

template <class Counter>
struct NamedCounters {
  std::vector<Counter> counters;
  std::string name;
  void transfer(State& state) { state(counters, name); }
};

TEST(State, ATypeReadsItsEarlierVersionInsideOneThatHasNotChanged) {
  NamedCounters<FirstCounter> before{{{1}, {2}}, "two"};
  State saved;
  saved(before);
  NamedCounters<SecondCounter> after;
  State(saved.saved())(after);
  EXPECT_EQ(after.name, "two");
  EXPECT_EQ(after.counters.at(1).count, 2);
  EXPECT_EQ(after.counters.at(1).limit, 7);
}

TEST(State, ALaterVersionIsRefused) {
  SecondCounter later{1, 2}, same;
  State saved;
  saved(later);
  State(saved.saved())(same);
  EXPECT_EQ(same.limit, 2);
  FirstCounter earlier;
  EXPECT_THAT([&] { State(saved.saved())(earlier); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("upgrade Ratoon")));
}

}  // namespace
}  // namespace ratoon
