#include <algorithm>

#include "ratoon/base/text.h"
#include "ratoon/language/assembler.h"
#include "ratoon/machine/opcodes.h"

namespace ratoon {
namespace {

bool seems_bytecode(ByteView bytes) {
  const auto is_control = [](uint8_t byte) { return byte < ' ' && (byte < '\t' || byte > '\r'); };
  const auto is_reserved = [](uint8_t byte) {
    return byte != kSeparator && byte < kOperandFlag && kForms[byte].op == Op::kReserved;
  };
  const std::string_view text = text_of(bytes);
  const bool is_text = (std::ranges::none_of(bytes, is_control) && is_utf8(text)) ||
                       text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
  // Zeros, which part strands, are far commoner in arrays and in wide text.
  constexpr size_t kLeastStrandBytes = 3;
  const size_t separators = std::ranges::count(bytes, kSeparator);
  const bool has_strands = separators * kLeastStrandBytes < bytes.size() &&
                           std::ranges::search_n(bytes, 2, kSeparator).empty();
  return !is_text && has_strands && std::ranges::none_of(bytes, is_reserved);
}

}  // namespace

constinit const OutputKind kBytecodeOutput{"bytecode", seems_bytecode};

}  // namespace ratoon
