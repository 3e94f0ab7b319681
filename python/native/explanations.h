#pragma once

#include "bindings.h"

namespace ratoon {

void bind_explanations(nb::module_& module);

}  // namespace ratoon
