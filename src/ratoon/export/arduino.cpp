#include "ratoon/export/arduino.h"

#include "ratoon/base/text.h"

namespace ratoon {
namespace {

// Arduino's library specification.
constexpr size_t kLongestName = 63;

constexpr std::string_view kSketch =
    R"({opening}: classifies {what} that arrive over the serial port, at 115200 baud.
 * To use a sensor instead, read it in readInput(). {name}.h says what the model takes. */

#include <{name}.h>
{state}
{read}

void setup() {{
  Serial.begin(115200);
  while (!Serial) {{}}
  Serial.println($_self_test({stream}) ? F("self-test passed") : F("self-test FAILED"));
}}

void loop() {{
{loop}
}}
)";

constexpr std::string_view kReadNumbers =
    R"(/* Waits for a line of numbers, with anything between them. */
static void readInput($_value *values) {{
  for (int i = 0; i < {count}; ++i) {{
    for (int next = -1; next != '-' && next != '.' && !isDigit(next); next = Serial.peek()) {{
      if (next >= 0) Serial.read();
    }}
    values[i] = Serial.parseFloat();
  }}
}})";

constexpr std::string_view kReadBytes = R"(/* Waits for raw bytes. */
static void readInput(void *bytes, size_t count) {
  for (size_t done = 0; done < count;) done += Serial.readBytes((char *)bytes + done, count - done);
})";

constexpr std::string_view kReadRow = R"(/* Waits for a line. Set the row's fields here. */
static void readInput($_row *row) {
  while (Serial.read() != '\n') {}
  (void)row;
})";

constexpr std::string_view kShowClass = R"(  if (answer < 0) {
    Serial.println(F("unknown"));
    return;
  }
  uint16_t chances[$$_SCORES];
  $_probabilities(stream.scores, chances);
  Serial.print($_labels[answer]);
  Serial.print(' ');
  Serial.print((chances[answer] + 5) / 10);
  Serial.println('%');)";

void check_name(const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-';
  };
  if (name.empty() || name.size() > kLongestName ||
      std::isalnum(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, is_allowed)) {
    throw InputError(
        "{} cannot name an Arduino library, which takes up to {} letters, digits, dots, hyphens "
        "and "
        "underscores",
        shown(name), kLongestName);
  }
}

std::string sketch(const std::string& name, const Schema& schema, const CModel& model) {
  const std::optional<Windowing>& windowing = schema.windowing;
  std::string read(kReadBytes), loop;
  if (windowing && windowing->is_sound) {
    loop = "  int16_t sample[1];\n  readInput(sample, sizeof sample);\n";
  } else if (windowing) {
    read = fmt::format(kReadNumbers, fmt::arg("count", "$$_CHANNELS"));
    loop =
        "  float sample[$$_CHANNELS];\n  readInput(sample); /* A sensor must be read "
        "$$_SAMPLE_RATE times a second. */\n";
  } else if (model.encoder.argument == "row") {
    read = kReadRow;
    loop = "  $_row row = {};\n  readInput(&row);\n";
  } else if (model.encoder.argument == "values") {
    read = fmt::format(kReadNumbers, fmt::arg("count", "$$_VALUES"));
    loop = "  $_value values[$$_VALUES];\n  readInput(values);\n";
  } else {
    loop = "  uint8_t input[$$_INPUT_BYTES];\n  readInput(input, sizeof input);\n";
  }
  const std::string_view call = model.encoder.argument == "row"      ? "$_predict_row(&row)"
                                : model.encoder.argument == "values" ? "$_predict_values(values)"
                                                                     : "$_predict(input)";
  if (windowing) {
    loop += "  const int answer = $_push(&stream, sample);\n  if (answer == $$_WAITING) return;\n";
    loop += schema.is_regression() ? "  Serial.println($_answer(stream.scores), 4);" : kShowClass;
  } else if (schema.is_regression()) {
    loop += fmt::format("  Serial.println({}, 4);", call);
  } else {
    loop += fmt::format(
        "  const int answer = {};\n  Serial.println(answer < 0 ? \"unknown\" : $_labels[answer]);",
        call);
  }
  return fmt::format(kSketch, fmt::arg("opening", kCOpening), fmt::arg("name", name),
                     fmt::arg("what", windowing ? "samples" : "inputs"),
                     fmt::arg("state", windowing ? "\nstatic $_stream stream;\n" : ""),
                     fmt::arg("stream", windowing ? "&stream" : ""), fmt::arg("read", read),
                     fmt::arg("loop", loop));
}

}  // namespace

std::map<std::string, std::string> arduino_library(const std::string& name, const Schema& schema,
                                                   const CModel& model, const CFiles& files,
                                                   const std::string& prefix) {
  check_name(name);
  const std::string properties = fmt::format(
      "{0}\nname={1}\nversion=1.0.0\nauthor=Ratoon\nmaintainer=Ratoon\nsentence=An evolved {2}.\n"
      "paragraph=Plain C, with no heap.\ncategory=Data Processing\nurl=\narchitectures=*\n"
      "includes={1}.h\n",
      kPropertiesOpening, name, model.kind);
  return {{"library.properties", properties},
          {"src/" + name + ".c", files.source},
          {"src/" + name + ".h", files.header},
          {"examples/Classify/Classify.ino", with_prefix(sketch(name, schema, model), prefix)}};
}

}  // namespace ratoon
