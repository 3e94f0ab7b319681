#include "ratoon/base/state.h"

#include <utility>

#include "ratoon/base/error.h"

namespace ratoon {

void State::refuse() { throw InputError("damaged: its state does not fit its settings"); }

int State::version(uint8_t latest) {
  object_.latest = latest;
  if (!is_loading_) saved_[object_.version_place] = static_cast<char>(object_.version = latest);
  if (object_.version > latest) throw InputError("a later Ratoon saved it; upgrade Ratoon");
  return object_.version;
}

State::Object State::open_object() {
  Object object{saved_.size()};
  if (versions_ == Versions::kStored) transfer(object.version);
  return std::exchange(object_, object);
}

void State::close_object(Object outer) {
  version(object_.latest);
  object_ = outer;
}

}  // namespace ratoon
