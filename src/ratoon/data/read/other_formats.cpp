#include "ratoon/data/read/other_formats.h"

#include <algorithm>

#include "ratoon/base/error.h"
#include "ratoon/base/text.h"
#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

constexpr size_t kBinaryWithin = 4096, kLinesJudged = 20;

struct FormatMark {
  std::string_view start, format;
};
constexpr FormatMark kBinaryFormats[] = {
    {"PAR1", "a Parquet"},    {"ARROW1", "an Arrow or Feather"}, {"\x89HDF", "an HDF5"},
    {"MATLAB ", "a MATLAB"},  {"\xD0\xCF\x11\xE0", "an Excel"},  {"SQLite format 3", "an SQLite"},
    {"\x80\x04", "a pickle"}, {"\x80\x05", "a pickle"}};
constexpr FormatMark kTextFormats[] = {{"@relation", "an ARFF"},
                                       {"@attribute", "an ARFF"},
                                       {"@problemname", "an sktime .ts"},
                                       {"@timestamps", "an sktime .ts"},
                                       {"@univariate", "an sktime .ts"},
                                       {"@classlabel", "an sktime .ts"},
                                       {"{\"", "a JSON"},
                                       {"[{", "a JSON"}};

// A label, and then INDEX:VALUE for each value that is not 0.
bool is_libsvm_row(std::string_view line) {
  size_t words = 0;
  for (line = line.substr(0, line.find('#')); !line.empty();) {
    std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(std::min(word.size() + 1, line.size()));
    if (word.empty()) continue;
    if (words++ == 0) {
      if (!parse_number(word, Decimal::kPoint)) return false;
    } else if (!(take_front(word, {"qid"}) || !take_digits(word).empty()) ||
               !take_front(word, {":"}) || !parse_number(word, Decimal::kPoint)) {
      return false;
    }
  }
  return words > 1;
}

std::string_view text_format(std::string_view rest) {
  size_t lines = 0, sparse_rows = 0;
  while (!rest.empty() && lines < kLinesJudged) {
    const std::string_view raw = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(raw.size() + 1, rest.size()));
    const std::string line = ascii_lower(tidied(raw));
    if (line.empty() || line[0] == '%' || line[0] == '#') continue;
    for (const auto& [start, format] : kTextFormats) {
      // A header's first name may begin with @.
      const bool is_whole = start[0] != '@' || line.find_first_of(" \t") == start.size();
      if (lines == 0 && line.starts_with(start) && is_whole) return format;
    }
    ++lines;
    // Between tabs, 10:30 is a time.
    sparse_rows += line.find(' ') != std::string::npos && is_libsvm_row(line);
  }
  return 2 * sparse_rows > lines ? "a LibSVM" : "";
}

}  // namespace

void require_text_table(std::string_view opening) {
  const bool is_binary = opening.substr(0, kBinaryWithin).find('\0') != std::string_view::npos;
  const auto* known = std::ranges::find_if(
      kBinaryFormats, [&](const FormatMark& format) { return opening.starts_with(format.start); });
  const std::string_view format = !is_binary                          ? text_format(opening)
                                  : known != std::end(kBinaryFormats) ? known->format
                                                                      : "";
  if (!format.empty())
    throw InputError("it is {} file, which Ratoon does not read; save it as CSV or NPZ", format);
  if (is_binary || opening.starts_with("\xFF\xFE") || opening.starts_with("\xFE\xFF")) {
    throw InputError(
        "it is not UTF-8 text, IDX, NPY, NPZ, PNG or JPEG; for UTF-16 text, add --encoding utf-16");
  }
}

}  // namespace ratoon
