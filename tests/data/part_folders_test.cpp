#include "ratoon/data/read/load.h"
#include "support/support.h"

namespace ratoon {
namespace {

Path part_in(const std::vector<std::string>& folders, Part part) {
  const Scratch scratch;
  for (const std::string& folder : folders) scratch.write(folder + "/0.png", "");
  return locate_data(scratch.path(), {}, part).examples.lexically_relative(scratch.path());
}

TEST(PartFolders, GoByTheNamesThatPeopleGiveThem) {
  const std::pair<std::string, std::string> names[] = {
      {"Training", "Testing"},    {"TRAIN", "Validation"},     {"training_set", "test_set"},
      {"seg_train", "seg_test"},  {"Train Data", "test"},      {"train2017", "val2017"},
      {"TrainingSet", "TestSet"}, {"train/train", "test/test"}};
  for (const auto& [training, test] : names) {
    const std::vector<std::string> folders = {training + "/a", training + "/b", test + "/a",
                                              "papers"};
    EXPECT_EQ(part_in(folders, Part::kTrain), training);
    EXPECT_EQ(part_in(folders, Part::kTest), test);
  }
}

TEST(PartFolders, AreNotClassesWithSuchWords) {
  EXPECT_EQ(part_in({"bus", "train", "valley"}, Part::kTrain), ".");
  EXPECT_EQ(part_in({"train_station", "test_tube"}, Part::kTrain), ".");
}

TEST(PartFolders, AreRefusedIfTwoSetsFit) {
  EXPECT_THAT(
      input_error([] { part_in({"a_train", "a_test", "b_train", "b_test"}, Part::kTrain); }),
      HasSubstr("could each be the training part"));
}

}  // namespace
}  // namespace ratoon
