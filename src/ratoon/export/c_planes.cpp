// A signal's planes as C. Only those that the program reads are computed.

#include <cmath>

#include "ratoon/export/c_file.h"
#include "ratoon/export/c_text.h"

namespace ratoon {
namespace {

constexpr std::pair<std::string_view, std::string_view> kPlaneFormulas[] = {
#include "plane_formulas.inc"
};

constexpr std::string_view kWritePlane = R"(
static inline void write_plane(const int32_t *x, int32_t scale, int order, const int32_t *cuts, int bits,
                               uint8_t *plane) {
    for (int32_t t = 0; t < $$_LENGTH; ++t) {
        plane[t] = plane_level(order == 0 ? x[t] : plane_value(x, $$_LENGTH, t, scale, order), cuts, bits);
    }
}

static inline void smooth(const int32_t *x, int32_t scale, int32_t *result) {
    for (int32_t t = 0; t < $$_LENGTH; ++t) result[t] = plane_value(x, $$_LENGTH, t, scale, 0);
}

)";

// Leaves the channel in x[0], as the integers that Planes::apply makes of it.
void write_integers(const Planes& planes, size_t channel, std::string_view type, CBlock& c) {
  const auto [origin, exponent] = planes.channels[channel];
  const std::string value = fmt::format("values[{} + {} * t]", planes.signal.place(0, channel),
                                        planes.signal.time_stride());
  c.line("for (int32_t t = 0; t < $$_LENGTH; ++t) {{");
  if (type == "int16_t") {
    const int64_t factor = int64_t{1} << exponent, limit = Planes::kLargest / factor;
    c.line("const int32_t value = (int32_t){} - {};", value, std::lround(origin));
    c.line("x[0][t] = (value > {0} ? {0} : value < -{0} ? -{0} : value) * (int32_t){1};", limit,
           factor);
    c.line("}}");
    return;
  }
  const auto literal = [&](double number) {
    return type == "float" ? c_float(number) : c_double(number);
  };
  // Compared before it is scaled, so that nothing overflows.
  const double limit = std::ldexp(Planes::kLargest, -exponent);
  c.line("const {} value = {}{};", type, value, origin == 0 ? "" : " - " + literal(origin));
  c.line("x[0][t] = is_missing_{}(&{}) ? INT32_MIN", type, value);
  c.line("    : value > {0} ? {1} : value < -{0} ? -{1} : (int32_t)(value * {2});", literal(limit),
         Planes::kLargest, literal(std::ldexp(1.0, exponent)));
  c.line("}}");
  c.line("fill_gaps(x[0], $$_LENGTH);");
}

}  // namespace

CEncoder c_planes(const Planes& planes, bool takes_int16) {
  const std::string_view type = takes_int16              ? "int16_t"
                                : planes.needs_doubles() ? "double"
                                                         : "float";
  const std::string parameter = fmt::format("const {} *values", type);
  std::string tables;
  CBlock c;
  c.line("void $_encode({}, uint8_t *input) {{", parameter);
  c.line("int32_t x[2][$$_LENGTH];");
  c.line("(void)values, (void)x;");
  c.line("for (int32_t i = 0; i < $$_INPUT_BYTES; ++i) ((volatile uint8_t *)input)[i] = 0;");
  for (size_t channel = 0; channel < planes.signal.channels; ++channel) {
    std::optional<size_t> smoothings;  // So far, once the channel has been read.
    for (size_t i = 0, plane = channel * planes.per_channel(); i < planes.per_channel();
         ++i, ++plane) {
      if (!planes.is_read[plane]) continue;
      if (!smoothings) write_integers(planes, channel, type, c);
      for (smoothings = smoothings.value_or(0); 1 << *smoothings < planes.scale(plane);
           ++*smoothings)
        c.line("smooth(x[{}], {}, x[{}]);", *smoothings % 2, 1 << *smoothings, 1 - *smoothings % 2);
      tables += c_array(fmt::format("static const int32_t cuts_{}[]", plane), planes.cuts[plane],
                        kCInteger) +
                '\n';
      c.line("write_plane(x[{}], {}, {}, cuts_{}, {}, input + {});", *smoothings % 2,
             planes.scale(plane), planes.order(plane), plane, planes.bits(plane),
             plane * planes.signal.length);
    }
  }
  c.line("}}");
  const std::string types = fmt::format(
      "/* `values` is one signal as in the training data, {}.{} */\n"
      "#define $$_LENGTH {}\n#define $$_CHANNELS {}\n#define $$_VALUES {}\n\n",
      planes.signal.channels_first ? "channel after channel" : "sample after sample",
      takes_int16 ? "" : " NaN is missing.", planes.signal.length, planes.signal.channels,
      planes.signal.length * planes.signal.channels);
  CEncoder encoder{
      types, parameter, "values",
      fmt::format("{}{}{}{}", kPlaneFormulas[0].second, kWritePlane, tables, c.text())};
  encoder.needs_doubles = type == "double";
  return encoder;
}

}  // namespace ratoon
