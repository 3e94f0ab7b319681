#include "ratoon/run/member_history.h"

namespace ratoon {

MemberHistory::MemberHistory(const Path& folder, const Examples& test, size_t class_count)
    : file_(folder, kMembersFile) {
  if (test.size() > 0) test_.emplace(test, class_count);
  file_.write("generation,member,bytes,batch_accuracy,test_accuracy\n");
}

void MemberHistory::record(size_t generation, const Learner& learner, Workers& workers) {
  const std::vector<Member> members = learner.members();
  std::vector<Bytes> programs(members.size());
  std::ranges::transform(members, programs.begin(), &Member::bytecode);
  const ErrorTable errors = test_ ? test_->grade(programs, workers, true).table : ErrorTable();
  for (size_t i = 0; i < members.size(); ++i) {
    file_.write(fmt::format("{},{},{},{:.6g},{}\n", generation, i, programs[i].size(),
                            members[i].batch_accuracy,
                            test_ ? fmt::format("{:.6g}", 1 - errors.mean(i)) : ""));
  }
}

}  // namespace ratoon
