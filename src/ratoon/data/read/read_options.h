#pragma once

#include "ratoon/base/options.h"

namespace ratoon {

enum class Separator { kAuto, kComma, kSemicolon, kTab, kBar, kSpace };
enum class Header { kAuto, kYes, kNo };
enum class Decimal { kAuto, kPoint, kComma };
enum class DateOrder { kAuto, kDayFirst, kMonthFirst };

// How files are read. What is left on auto is worked out from each file.
struct ReadOptions {
  std::string encoding;
  Separator separator = Separator::kAuto;
  Header header = Header::kAuto;
  Decimal decimal = Decimal::kAuto;
  DateOrder dates = DateOrder::kAuto;
  std::vector<std::string> missing;

  void declare(OptionTable& table);

  // What is known of the data beforehand, from other options or from a model.
  std::vector<std::string> column_names;  // They give the header away.
  std::vector<std::string> text_columns;  // These keep their texts, however many numbers they have.
  std::vector<size_t> image_size;         // Height and width to resize to, or none.
  size_t image_channels = 0;              // 1 or 3, or 0 for what the images have.
};

}  // namespace ratoon
