#pragma once

#include "ratoon/learn/learner.h"

namespace ratoon {

// With one class the task's detector is all there is to learn, so this is done at once. Its program
// only names the class.
std::unique_ptr<Learner> make_one_class_learner(const Task& task);

}  // namespace ratoon
