#include "ratoon/data/read/read_options.h"

namespace ratoon {

void ReadOptions::declare_layout(OptionTable& table) {
  table.begin_group("Reading tables");
  table.add("encoding", encoding, "Of a file that is not UTF-8, such as windows-1252 or utf-16.");
  table.add("separator", separator, {"auto", "comma", "semicolon", "tab", "bar", "space"},
            "What stands between cells. Auto finds any but space.");
  table.add("header", header, {"auto", "yes", "no"}, "Whether the first row names the columns.");
}

void ReadOptions::declare(OptionTable& table) {
  declare_layout(table);
  table.add("decimal", decimal, {"auto", "point", "comma"}, "The decimal mark.");
  table.add("dates", dates, {"auto", "day-first", "month-first"}, "How to read 01/02/2026.");
  table.add("missing", missing, "Further cell texts that mean a missing value.");
  table.add("allow-drift", allows_drift,
            "Give a model even data that is mostly unseen categories or on another scale.");
}

}  // namespace ratoon
