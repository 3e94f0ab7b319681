#include "ratoon/learn/edits/edits.h"

#include <algorithm>

#include "ratoon/machine/program.h"

namespace ratoon {
namespace {

struct Stretch {
  size_t first, end;
};

bool starts_instruction(uint8_t byte) { return byte < kOperandFlag; }

size_t count_instructions(ByteView code) { return std::ranges::count_if(code, starts_instruction); }

// Where instruction number `number` starts, or the end. Separators count as instructions.
size_t place_of(ByteView code, size_t number) {
  const auto is_it = [&](uint8_t byte) { return starts_instruction(byte) && number-- == 0; };
  return std::find_if(code.begin(), code.end(), is_it) - code.begin();
}

size_t random_gap(ByteView code, Random& random) {
  return place_of(code, random.below(count_instructions(code) + 1));
}

// Empty if there is none.
Stretch random_instruction(ByteView code, Random& random) {
  const size_t first = place_of(code, random.below(count_instructions(code)));
  return {first, first == code.size() ? first : operands_end(code, first + 1)};
}

void replace(Bytes& code, Stretch stretch, ByteView bytes = {}) {
  code.insert(code.erase(code.begin() + stretch.first, code.begin() + stretch.end), bytes.begin(),
              bytes.end());
}

void insert_gene(Bytes& code, size_t place, const Genes& genes, Random& random) {
  Bytes gene;
  genes.write_gene(gene, random);
  replace(code, {place, place}, gene);
}

int32_t nudged(int32_t value, Operand kind, Random& random) {
  const int sign = random.sign();
  const int64_t moved = int64_t{value} + sign * random.between(1, 1 << random.below(5));
  switch (kind) {
    case Operand::kBytes: return std::clamp<int64_t>(moved, 0, 127);
    case Operand::kWeights: return std::clamp<int64_t>(moved, kMinWeight, kMaxWeight);
    case Operand::kSigned:
    case Operand::kOffset: return std::clamp<int64_t>(moved, kMinSigned, kMaxSigned);
    default: return std::clamp<int64_t>(moved, 0, kMaxUnsigned);
  }
}

// Another operation that takes the same operands and plays the same part.
Form sibling_of(const Form& form, Random& random) {
  for (int tries = 0; tries < 32; ++tries) {
    const Form& other = random.pick(kForms);
    if (other.op != Op::kReserved && other.operands == form.operands &&
        other.source == form.source && opens_block(other.op) == opens_block(form.op)) {
      return other;
    }
  }
  return form;
}

void alter(Bytes& code, Stretch stretch, const Genes& genes, Random& random) {
  const Form& form = kForms[code[stretch.first]];
  if (form.op == Op::kReserved) return;
  if (form.operand_count() == 0 || random.one_in(5)) {
    code[stretch.first] = sibling_of(form, random).opcode;
    return;
  }
  const auto vary = [&](int32_t& value, Operand kind) {
    const bool afresh = kind == Operand::kRegister || random.one_in(2);
    value = afresh ? genes.operand(form, kind, random) : nudged(value, kind, random);
  };
  size_t at = stretch.first;
  Instruction in = read_instruction(code, at);
  Bytes bytes;
  if (form.takes_list()) {
    const Operand kind = form.operands[0];
    std::vector<int32_t> items;
    for (const uint8_t item : in.list(code)) items.push_back(list_item(kind, item));
    if (items.empty() || random.one_in(2)) {
      const size_t place = random.below(items.size() + 1);
      items.insert(items.begin() + place, genes.operand(form, kind, random));
    } else if (random.one_in(2)) {
      items.erase(items.begin() + random.below(items.size()));
    } else {
      vary(random.pick(items), kind);
    }
    write_list(form.op, items, bytes);
  } else {
    const size_t which = random.below(form.operand_count());
    vary(which == 0 ? in.a : in.b, form.operands[which]);
    write_instruction(in, bytes);
  }
  replace(code, stretch, bytes);
}

std::vector<ByteView> strands_of(ByteView code) {
  std::vector<ByteView> strands;
  for_each_strand(code, [&](ByteView strand) { strands.push_back(strand); });
  return strands;
}

bool gives_output(ByteView strand) {
  return std::ranges::count(strand, find_form(Op::kOutput, Source::kNone)->opcode) > 0;
}

}  // namespace

void Genes::write(const Form& form, Bytes& code, Random& random) const {
  if (form.takes_list()) {
    std::vector<int32_t> items;
    do {
      items.push_back(operand(form, form.operands[0], random));
    } while (random.one_in(4));
    return write_list(form.op, items, code);
  }
  Instruction in{form.op, form.source};
  if (form.operand_count() > 0) in.a = operand(form, form.operands[0], random);
  if (form.operand_count() > 1) in.b = operand(form, form.operands[1], random);
  write_instruction(in, code);
}

void edit_instruction(Bytes& code, const Genes& genes, Random& random) {
  const Stretch chosen = random_instruction(code, random);
  const size_t kind = chosen.first == chosen.end ? 0 : random.below(20);
  if (kind < 7) return insert_gene(code, random_gap(code, random), genes, random);
  if (code[chosen.first] == kSeparator) return replace(code, chosen);
  if (kind < 14) return alter(code, chosen, genes, random);
  const Bytes taken(code.begin() + chosen.first, code.begin() + chosen.end);
  replace(code, chosen);
  if (kind < 16) {
    insert_gene(code, chosen.first, genes, random);
  } else if (kind < 17) {
    const size_t place = random_gap(code, random);
    replace(code, {place, place}, taken);
  }
}

void delete_strand(Bytes& code, Random& random) {
  const std::vector<ByteView> strands = strands_of(code);
  if (strands.empty()) return;
  const ByteView strand = random.pick(strands);
  const size_t first = strand.data() - code.data();
  replace(code, {first, std::min(first + strand.size() + 1, code.size())});
}

void edit_byte(Bytes& code, Random& random) {
  const auto byte = static_cast<uint8_t>(random.bits());
  if (!code.empty()) random.pick(code) = byte;
}

Bytes cross_strands(ByteView mother, ByteView father, Random& random) {
  std::array parents = {strands_of(mother), strands_of(father)};
  if (random.one_in(2)) std::swap(parents[0], parents[1]);
  std::array<std::vector<size_t>, 2> hashes;
  const auto hash = [](ByteView strand) { return std::hash<std::string_view>()(text_of(strand)); };
  for (const size_t parent : {0, 1}) {
    for (const ByteView strand : parents[parent]) hashes[parent].push_back(hash(strand));
    std::ranges::sort(hashes[parent]);
  }
  const auto is_in = [&](ByteView strand, size_t parent) {
    return std::ranges::binary_search(hashes[parent], hash(strand));
  };
  // The first parent gives the output and keeps its order. The other's strands come before.
  Bytes child;
  for (const ByteView strand : parents[1]) {
    if (!is_in(strand, 0) && !gives_output(strand) && random.one_in(2))
      append_strand(child, strand);
  }
  for (const ByteView strand : parents[0]) {
    if (is_in(strand, 1) || gives_output(strand) || random.one_in(2)) append_strand(child, strand);
  }
  return child;
}

Bytes cross_in_place(ByteView mother, ByteView father, Random& random) {
  Bytes child(mother.begin(), mother.end());
  const std::string_view shared = text_of(mother).substr(0, father.size());
  for (size_t first = 0; first < shared.size();) {
    size_t end = first;
    do {
      end = std::min(shared.find(static_cast<char>(kSeparator), end + 1), shared.size());
    } while (end < shared.size() && father[end] != kSeparator);
    if (random.one_in(2)) std::ranges::copy(father.subspan(first, end - first), &child[first]);
    first = end;
  }
  return child;
}

Bytes cross_at_a_point(ByteView mother, ByteView father, Random& random) {
  Bytes child(mother.begin(), mother.begin() + random_gap(mother, random));
  child.insert(child.end(), father.begin() + random_gap(father, random), father.end());
  return child;
}

}  // namespace ratoon
