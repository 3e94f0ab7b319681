#include "ratoon/export/placed_voters.h"

namespace ratoon {

std::optional<std::vector<PlacedVoter>> place_voters(const Program& program, size_t count,
                                                     size_t input_bytes) {
  std::vector<PlacedVoter> voters;
  std::vector<std::optional<size_t>> producers(count);
  std::vector<size_t> last_reader(count);
  for (size_t i = 0; i < count; ++i) {
    std::optional<Voter> voter = Voter::parse(program.strand(i));
    if (!voter) return std::nullopt;
    if (voter->motif) producers[i] = nearest_strand(program.tags_before(i), *voter->motif);
    if (producers[i]) last_reader[*producers[i]] = i;
    voters.push_back({std::move(*voter), std::nullopt, input_bytes});
  }
  std::vector<size_t> live;  // In rising order of their places.
  for (size_t i = 0; i < voters.size(); ++i) {
    PlacedVoter& placed = voters[i];
    placed.feeds_only_next = last_reader[i] == i + 1;
    if (placed.voter.motif) {
      placed.source = producers[i] ? voters[*producers[i]].product : 0;
      placed.source_bytes = producers[i] ? voters[*producers[i]].voter.product_bytes() : 0;
    }
    while (!live.empty() && last_reader[live.back()] < i) live.pop_back();
    if (!live.empty())
      placed.product = voters[live.back()].product + voters[live.back()].voter.product_bytes();
    live.push_back(i);
  }
  return voters;
}

}  // namespace ratoon
