#pragma once

#include "ratoon/cluster/cluster.h"

namespace ratoon {

// The ranks of this call, of which only the leader is heard.
class Team {
 public:
  // Until then, the process is alone.
  void join();
  Ranks& ranks() const { return cluster_ ? *cluster_ : Ranks::alone(); }

  void succeed();
  // Prints the message, and ends the other ranks.
  void fail(const char* message, int status);

 private:
  std::unique_ptr<Cluster> cluster_;
  int silenced_errors_ = -1;
};

}  // namespace ratoon
