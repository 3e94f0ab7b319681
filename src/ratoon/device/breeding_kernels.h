#pragma once

// What breed() does, for a whole population. The places and steps of mutations do not depend on who
// the parents are, so they are drawn while the host selects. One pass over memory then crosses and
// mutates.

#include "ratoon/device/kernel_types.h"

namespace ratoon::kernel {

// Without parents, a child is in place already.
struct Birth {
  uint64_t crossing_key, gap_key, step_key;
  uint32_t first_parent, parents;
  float intensity;
  bool mutates;
};

// Which of 32 neighbouring genes mutate, and how many of their segment did before them.
struct alignas(8) MutationMask {
  static constexpr uint32_t kGenes = 32;

  uint32_t bits, earlier;
};

// A generation's mutations. Each segment of each child has room for `kept` steps.
struct Mutations {
  const Birth* births;
  Noise::Law law;
  float mean_gap;
  uint32_t genes, segments, masks_per_child, kept;
  MutationMask* masks;
  float* steps;

  RATOON_ANY_DEVICE float* steps_of(size_t child, uint32_t segment) const {
    return steps + (child * segments + segment) * kept;
  }
};

// Each place follows from the one before, so an item is a whole segment.
struct PlaceMutations {
  Mutations all;

  RATOON_ANY_DEVICE void operator()(size_t child, size_t segment) const {
    const Birth birth = all.births[child];
    if (!birth.mutates) return;
    uint32_t gene = segment * kMutationSegment, at = gene / MutationMask::kGenes;
    const uint32_t end = gene + kMutationSegment < all.genes ? gene + kMutationSegment : all.genes,
                   mask_end = (end + MutationMask::kGenes - 1) / MutationMask::kGenes;
    const size_t first_draw = first_draw_of_segment(gene);
    MutationMask* const masks = all.masks + child * all.masks_per_child;
    MutationMask mask{};
    for (uint32_t draw = 0; at < mask_end; draw += kChunk) {
      uint32_t gaps[kChunk];
      RATOON_UNROLL
      for (uint32_t i = 0; i < kChunk; ++i) {
        gaps[i] = mutation_gap(
            draw_vector(birth.gap_key, Noise::Law::kExponential, first_draw + draw + i),
            all.mean_gap);
      }
      RATOON_UNROLL
      for (uint32_t i = 0; i < kChunk; ++i) {
        gene += gaps[i];
        const uint32_t reached = gene < end ? gene / MutationMask::kGenes : mask_end;
        for (; at < reached; mask = {0, draw + i}) masks[at++] = mask;
        mask.bits |= 1U << gene++ % MutationMask::kGenes;
      }
    }
  }
};

// The first index counts quads of steps within segments.
struct DrawSteps {
  Mutations all;

  RATOON_ANY_DEVICE void operator()(uint32_t item, size_t child) const {
    if (!all.births[child].mutates) return;
    const uint64_t key = all.births[child].step_key;
    const uint32_t first = item * kQuad, segment = first / all.kept, draw = first % all.kept;
    Quad<float> steps;
    const size_t first_draw = first_draw_of_segment(segment * kMutationSegment) + draw;
    for (uint32_t i = 0; i < kQuad; ++i)
      steps.values[i] = draw_vector(key, all.law, first_draw + i);
    steps.store(all.steps_of(child, segment) + draw);
  }
};

// The second index counts children within tiles of the genome. All children of one tile are bred at
// about the same time, so a parent's genes come from memory once, and then from the cache.
struct Breed {
  // An item takes kQuads quads, kGap genes apart. On an H200, 4 were quicker than 2 or 8.
  static constexpr uint32_t kWidth = 128, kQuads = 4, kGap = kWidth * kQuad, kTile = kQuads * kGap;
  static_assert(kMutationSegment % kTile == 0 && kGap % MutationMask::kGenes == 0);

  Mutations mutations;
  const uint32_t* parents;
  const float* elders;
  float* children;
  size_t stride;
  uint32_t population;
  FirstLayers copy;

  // Each stage issues all its reads before the next one waits for any.
  RATOON_ANY_DEVICE void operator()(uint32_t place, size_t item) const {
    const uint32_t tile = item / population, child = item - size_t{tile} * population;
    const uint32_t first = tile * kTile + place * kQuad;
    if (first >= mutations.genes) return;
    const Birth birth = mutations.births[child];
    const MutationMask* own_masks = mutations.masks + size_t{child} * mutations.masks_per_child;
    // Past the end it reads its first genes again, which is quicker than a branch.
    uint32_t genes[kQuads];
    MutationMask masks[kQuads] = {};
    RATOON_UNROLL
    for (uint32_t i = 0; i < kQuads; ++i) {
      genes[i] = first + i * kGap < mutations.genes ? first + i * kGap : first;
      if (birth.mutates) masks[i] = own_masks[genes[i] / MutationMask::kGenes];
    }
    float* const genome = children + child * stride;
    Quad<float> quads[kQuads];
    if (birth.parents <= 2) {
      const float* mother = birth.parents == 0 ? genome : parent(birth, 0);
      const float* father = birth.parents == 2 ? parent(birth, 1) : mother;
      RATOON_UNROLL
      for (uint32_t i = 0; i < kQuads; ++i) quads[i] = cross_two(birth, mother, father, genes[i]);
    } else {
      RATOON_UNROLL
      for (uint32_t i = 0; i < kQuads; ++i) quads[i] = cross_many(birth, genes[i]);
    }
    const float* steps = mutations.steps_of(child, first / kMutationSegment);
    RATOON_UNROLL
    for (uint32_t i = 0; i < kQuads; ++i) mutate(birth, steps, masks[i], first, quads[i]);
    RATOON_UNROLL
    for (uint32_t i = 0; i < kQuads; ++i) {
      if (first + i * kGap >= mutations.genes) return;
      quads[i].store(genome + genes[i]);
      copy.store(child, genes[i], quads[i]);
    }
  }

  RATOON_ANY_DEVICE const float* parent(const Birth& birth, uint32_t choice) const {
    return elders + parents[birth.first_parent + choice] * stride;
  }

  RATOON_ANY_DEVICE static Quad<float> cross_two(const Birth& birth, const float* mother,
                                                 const float* father, uint32_t gene) {
    Quad<float> genes = Quad<float>::load(mother + gene);
    const Quad<float> others = Quad<float>::load(father + gene);
    const uint32_t bits = hash(birth.crossing_key, gene / 32) >> gene % 32;
    for (uint32_t i = 0; i < kQuad; ++i)
      genes.values[i] = (bits >> i & 1) != 0 ? others.values[i] : genes.values[i];
    return genes;
  }

  RATOON_ANY_DEVICE Quad<float> cross_many(const Birth& birth, uint32_t gene) const {
    Quad<float> genes;
    for (uint32_t i = 0; i < kQuad; ++i) {
      const float pick =
          uniform(hash(birth.crossing_key, gene + i)) * static_cast<float>(birth.parents);
      genes.values[i] = parent(birth, static_cast<uint32_t>(pick))[gene + i];
    }
    return genes;
  }

  // All of an item's quads have the same place in their masks as its first.
  RATOON_ANY_DEVICE void mutate(const Birth& birth, const float* steps, MutationMask mask,
                                uint32_t first, Quad<float>& genes) const {
    const uint32_t shift = first % MutationMask::kGenes;
    uint32_t draw = mask.earlier + count_bits(mask.bits & ((1U << shift) - 1));
    for (uint32_t i = 0; i < kQuad; ++i) {
      const uint32_t bit = mask.bits >> (shift + i) & 1;
      const float step = bit != 0 && draw < mutations.kept ? steps[draw] : 0;
      genes.values[i] += birth.intensity * step;
      draw += bit;
    }
  }
};

}  // namespace ratoon::kernel
