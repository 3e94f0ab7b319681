#include <zlib.h>

#include <set>

#include "ratoon/data/read/load.h"
#include "ratoon/data/schema.h"
#include "ratoon/data/split.h"
#include "support/support.h"

namespace ratoon {
namespace {

Bytes idx(uint8_t type, const std::vector<uint32_t>& extents, const Bytes& body) {
  Bytes bytes = {0, 0, type, static_cast<uint8_t>(extents.size())};
  for (const uint32_t extent : extents) {
    for (const int shift : {24, 16, 8, 0}) bytes.push_back(static_cast<uint8_t>(extent >> shift));
  }
  bytes.insert(bytes.end(), body.begin(), body.end());
  return bytes;
}

Dataset load(const DataFiles& files) {
  Workers workers(1);
  return load_data(files, {}, workers);
}

class Idx : public testing::Test {
 protected:
  Bytes gzipped(const Bytes& bytes) const {
    const Path path = scratch / "packed";
    gzFile file = gzopen(path.c_str(), "wb");
    gzfwrite(bytes.data(), 1, bytes.size(), file);
    gzclose(file);
    return read_file(path, 1 << 20);
  }

  std::string examples_error(const Bytes& bytes) const {
    return input_error([&] { load({scratch.write("bad", bytes), {}}); });
  }

  const Scratch scratch;
  const Bytes pixels = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const Bytes images = idx(0x08, {3, 2, 2}, pixels), labels = idx(0x08, {3}, {10, 2, 10});
};

TEST_F(Idx, ReadsPlainAndGzipAlike) {
  for (const Bytes& bytes : {images, gzipped(images)}) {
    const Dataset data = load({scratch.write("images", bytes), {}});
    EXPECT_THAT(data.shape, ElementsAre(2, 2));
    EXPECT_THAT(bytes_in(data), testing::ElementsAreArray(pixels));
  }
}

TEST_F(Idx, ReadsLabelsOfEveryType) {
  const auto read = [&](uint8_t type, const Bytes& body) {
    const Path examples = scratch.write("two", idx(0x08, {2, 1}, {0, 0}));
    const Column column = *load({examples, scratch.write("labels", idx(type, {2}, body))}).target;
    return std::array{column.number(0), column.number(1)};
  };
  EXPECT_THAT(read(0x08, {255, 1}), ElementsAre(255, 1));
  EXPECT_THAT(read(0x09, {255, 1}), ElementsAre(-1, 1));
  EXPECT_THAT(read(0x0B, {1, 0, 255, 254}), ElementsAre(256, -2));
  EXPECT_THAT(read(0x0C, {0, 1, 0, 0, 255, 255, 255, 255}), ElementsAre(65536, -1));
  EXPECT_THAT(read(0x0D, {0x3F, 0xC0, 0, 0, 0xC0, 0, 0, 0}), ElementsAre(1.5, -2));
}

TEST_F(Idx, RefusesEveryTruncation) {
  for (const Bytes& whole : {images, gzipped(images)}) {
    for (size_t size = 0; size < whole.size(); ++size) {
      EXPECT_THAT(examples_error(Bytes(whole.begin(), whole.begin() + size)), HasSubstr("bad: "))
          << size;
    }
  }
  EXPECT_THAT(examples_error(Bytes(images.begin(), images.end() - 1)),
              HasSubstr("truncated: its header gives 12 bytes of data, but it ends after 11"));
}

TEST_F(Idx, NamesWhatIsWrongWithAFile) {
  EXPECT_THAT(examples_error({0, 0, 1, 1}), HasSubstr("not UTF-8 text, IDX"));
  EXPECT_THAT(examples_error(labels), HasSubstr("holds labels, not examples"));
  EXPECT_THAT(examples_error(idx(0x08, {2, 2, 2}, pixels)), HasSubstr("more than the 8 bytes"));
  EXPECT_THAT(examples_error(idx(0x08, {0, 2}, {})), HasSubstr("holds no data"));
  EXPECT_THAT(examples_error(idx(0x08, {1, ~0U, ~0U, ~0U}, {})), HasSubstr("the limit"));
  EXPECT_THAT(examples_error(idx(0x08, {1U << 31, 2048, 2048}, {})), HasSubstr("memory"));
  Bytes damaged = gzipped(images);
  damaged.end()[-6] ^= 1;
  EXPECT_THAT(examples_error(damaged), HasSubstr("gzip data is damaged"));
}

TEST_F(Idx, SurvivesFuzzing) {
  Random random(0, "idx fuzz");
  const std::array seeds = {images, gzipped(images), labels};
  size_t accepted = 0;
  for (int i = 0; i < 600; ++i) {
    const Path path = scratch.write("fuzz", mutated(random.pick(seeds), random));
    accepted += input_error([&] { EXPECT_GT(load({path, {}}).size(), 0); }) == "no error";
    accepted += input_error([&] { load({scratch.write("images", images), path}); }) == "no error";
  }
  EXPECT_GT(accepted, 10);
}

TEST_F(Idx, FindsTheStandardFilesUnderTheirUsualNames) {
  scratch.write("set/Train-Images.idx3-ubyte", images);
  scratch.write("set/train-labels-idx1-ubyte.gz", gzipped(labels));
  const Path test = scratch.write("set/t10k-images-idx3-ubyte.gz", gzipped(images));
  const Dataset data = load(locate_data(scratch / "set", {}, Part::kTrain));
  EXPECT_THAT(find_classes(data, {}), ElementsAre("2", "10"));
  EXPECT_THAT(match_targets(data, {"2", "10"}).known.labels, ElementsAre(1, 0, 1));

  const DataFiles files = locate_data(scratch / "set", {}, Part::kTest);
  EXPECT_EQ(files.examples, test);
  EXPECT_THAT(input_error([&] { find_classes(load(files), {}); }), HasSubstr("--labels"));
  const Path short_labels = scratch.write("short", idx(0x08, {2}, {0, 1}));
  EXPECT_THAT(input_error([&] { load({test, short_labels}); }),
              AllOf(HasSubstr("has 3 examples"), HasSubstr("short has 2 labels")));
  EXPECT_THAT(input_error([&] { load(locate_data(scratch.path(), {}, Part::kTrain)); }),
              HasSubstr("neither pictures, recordings nor the four MNIST files"));
}

TEST(Schema, MatchesLabelsByNameAndCountsUnknownOnes) {
  const Dataset data = pattern_images(6, 4, 3, 0);
  Workers workers(1);
  const MatchedExamples matched = match({{16}, {"2", "0"}}, data, workers);
  EXPECT_THAT(matched.known.labels, ElementsAre(1, 0, 1, 0));
  EXPECT_THAT(matched.unknown, ElementsAre(testing::Pair("1", 2)));
  EXPECT_THAT(input_error([&] { match({{2, 8}, {"0"}}, data, workers); }),
              HasSubstr("4x4 values, but the model takes 2x8"));
  EXPECT_THAT(input_error([&] { match({{4, 4}, {"x"}}, data, workers); }),
              HasSubstr("none of its labels"));
  EXPECT_THAT(input_error([] { find_classes(pattern_images(3, 2, 1, 0), {}); }),
              HasSubstr("at least 2"));
}

TEST(Split, IsProportionalAndLeavesEveryClassAnExample) {
  const Bytes bytes(1001);
  Examples all;
  for (size_t i = 0; i < bytes.size(); ++i) {
    all.inputs.push_back(&bytes[i]);
    all.labels.push_back(i < 900 ? 0 : i < 1000 ? 1 : 2);
  }
  Random random(0, "test");
  const Split split = split_by_class(all, 101, random);
  EXPECT_EQ(std::ranges::count(split.taken.labels, 0), 90);
  EXPECT_EQ(std::ranges::count(split.taken.labels, 1), 10);
  EXPECT_EQ(std::ranges::count(split.rest.labels, 2), 1);
  EXPECT_FALSE(std::ranges::is_sorted(split.rest.labels));
  std::set seen(split.rest.inputs.begin(), split.rest.inputs.end());
  seen.insert(split.taken.inputs.begin(), split.taken.inputs.end());
  EXPECT_EQ(seen.size(), all.size());
  EXPECT_EQ(split.rest.size() + split.taken.size(), all.size());
}

}  // namespace
}  // namespace ratoon
