#include "ratoon/learn/whole/classifier_genes.h"

#include "ratoon/learn/program/variation.h"

namespace ratoon {
namespace {

constexpr int kPassesPerAxis = 3;
constexpr int kSensorsTried = 8;
constexpr int kLargestWeight = 16;

}  // namespace

ClassifierGenes::ClassifierGenes(const Examples& inputs, size_t classes, Random random)
    : classes_(classes), geometry_(find_geometry(inputs, random)), sample_(inputs.width, 1) {
  sample_.fill(0, lanes_of<const uint8_t*>(inputs.inputs, 0));
  geometry_.passes = std::min(geometry_.passes, kPassesPerAxis);
}

// Of a few random sensors it takes the one whose reading varies most, since one that reads only
// background is no mutation at all. Less its mean, the reading favours no class on average.
Bytes ClassifierGenes::new_voter(Random& random) const {
  std::vector<Instruction> chosen, sensor;
  int64_t widest = -1, chosen_sum = 0;
  LaneCode lanes;
  alignas(64) uint8_t readings[kLanes];
  for (int i = 0; i < kSensorsTried; ++i) {
    Variation(geometry_, {}, random).new_sensor().write(sensor);
    lanes.compile(sensor);
    lanes.run(sample_[0], readings);
    int sum = 0, squares = 0;
    for (const int reading : readings) {
      sum += reading;
      squares += reading * reading;
    }
    const int64_t spread = int64_t{kLanes} * squares - int64_t{sum} * sum;
    if (spread <= widest) continue;
    widest = spread;
    chosen_sum = sum;
    chosen.swap(sensor);
  }
  chosen.push_back({Op::kSub, Source::kConstant, static_cast<int32_t>(chosen_sum / kLanes)});
  Bytes strand;
  for (const Instruction& in : chosen) write_instruction(in, strand);
  std::vector<int32_t> weights(classes_);
  for (int32_t& weight : weights) weight = random.between(-kLargestWeight, kLargestWeight);
  write_list(Op::kVote, weights, strand);
  strand.push_back(kSeparator);
  return strand;
}

void ClassifierGenes::answer_by_votes(Bytes& code, Random& random) const {
  const uint8_t emit = find_form(Op::kEmit, Source::kNone)->opcode;
  const auto last_emit = std::find(code.rbegin(), code.rend(), emit);
  if (last_emit == code.rend()) return;
  Bytes gene;
  write(Op::kTallies, Source::kNone, gene, random);
  write_instruction({Op::kArgmax}, gene);
  code.insert(last_emit.base() - 1, gene.begin(), gene.end());
}

void ClassifierGenes::mutate(Bytes& code, Random& random) const {
  const size_t kind = random.below(10);
  if (kind < 6) {
    const Bytes voter = new_voter(random);
    code.insert(code.begin(), voter.begin(), voter.end());
  } else if (kind == 6) {
    answer_by_votes(code, random);
  } else if (kind == 7) {
    delete_strand(code, random);
  } else {
    edit_instruction(code, *this, random);
  }
}

void ClassifierGenes::write_gene(Bytes& code, Random& random) const {
  const Form* form = nullptr;
  do {
    form = &random.pick(kForms);
  } while (form->op == Op::kReserved);
  write(*form, code, random);
}

int32_t ClassifierGenes::operand(const Form& form, Operand kind, Random& random) const {
  if (form.op == Op::kTallies) return static_cast<int32_t>(classes_);
  if (form.op == Op::kAim) return random.below(classes_);
  if (kind == Operand::kOffset || form.op == Op::kSeek) return random.below(geometry_.width);
  if (kind == Operand::kWeights) return random.between(-kLargestWeight, kLargestWeight);
  if (kind == Operand::kBytes) return random.below(128);
  if (kind == Operand::kRegister) return random.below(kRegisterCount);
  return random.below(is_loop(form.op) || kind == Operand::kSize ? 8 : 256);
}

}  // namespace ratoon
