#include "ratoon/base/state.h"

#include "ratoon/base/error.h"

namespace ratoon {

void State::refuse() { throw InputError("damaged: its state does not fit its settings"); }

}  // namespace ratoon
