#pragma once

#include <string_view>

namespace ratoon {

// Throws InputError, with both sizes, if `bytes` is more than this process could have: the least of
// the machine's memory, its container's limit and its address space. `what` is the subject of the
// message. The size is a double so that a product of counts cannot wrap around.
void require_memory(double bytes, std::string_view what);

}  // namespace ratoon
