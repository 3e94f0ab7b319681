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

  RATOON_ANY_DEVICE float draw_step(uint64_t key, uint32_t segment, uint32_t draw) const {
    return draw_vector(key, law, first_draw_of_segment(segment * kMutationSegment) + draw);
  }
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
    for (uint32_t draw = 0; at < mask_end; draw += kHelping) {
      uint32_t gaps[kHelping];
      RATOON_UNROLL
      for (uint32_t i = 0; i < kHelping; ++i) {
        gaps[i] = mutation_gap(
            draw_vector(birth.gap_key, Noise::Law::kExponential, first_draw + draw + i),
            all.mean_gap);
      }
      RATOON_UNROLL
      for (uint32_t i = 0; i < kHelping; ++i) {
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
    for (uint32_t i = 0; i < kQuad; ++i) steps.values[i] = all.draw_step(key, segment, draw + i);
    steps.store(all.steps_of(child, segment) + draw);
  }
};

// The second index counts children within tiles of the genome. All children of one tile are bred at
// about the same time, so a parent's genes come from memory once, and then from the cache.
struct Breed {
  static constexpr uint32_t kWidth = 128, kQuads = 2, kTile = kWidth * kQuads * kQuad;
  static_assert(kMutationSegment % kTile == 0);

  Mutations mutations;
  const uint32_t* parents;
  const float* elders;
  float* children;
  size_t stride;
  uint32_t population;
  FirstLayers copy;

  RATOON_ANY_DEVICE void operator()(uint32_t place, size_t item) const {
    const uint32_t tile = item / population, child = item - size_t{tile} * population;
    const Birth birth = mutations.births[child];
    const auto gene_of = [&](uint32_t i) { return tile * kTile + (i * kWidth + place) * kQuad; };
    if (gene_of(0) >= mutations.genes) return;
    Quad<float> quads[kQuads];
    MutationMask masks[kQuads] = {};
    RATOON_UNROLL
    for (uint32_t i = 0; i < kQuads; ++i) {
      // Past the end it reads its first genes again, so that no branch holds up the next read.
      const uint32_t gene = gene_of(gene_of(i) < mutations.genes ? i : 0);
      if (birth.mutates) {
        masks[i] =
            mutations
                .masks[size_t{child} * mutations.masks_per_child + gene / MutationMask::kGenes];
      }
      quads[i] = crossed(birth, child, gene);
    }
    RATOON_UNROLL
    for (uint32_t i = 0; i < kQuads; ++i) {
      const uint32_t gene = gene_of(i);
      if (gene >= mutations.genes) return;
      mutate(birth, child, gene, masks[i], quads[i]);
      quads[i].store(children + child * stride + gene);
      copy.store(child, gene, quads[i]);
    }
  }

  RATOON_ANY_DEVICE Quad<float> crossed(const Birth& birth, uint32_t child, uint32_t gene) const {
    const auto parent = [&](uint32_t choice) {
      return elders + parents[birth.first_parent + choice] * stride + gene;
    };
    if (birth.parents == 0) return Quad<float>::load(children + child * stride + gene);
    Quad<float> genes;
    if (birth.parents > 2) {
      for (uint32_t i = 0; i < kQuad; ++i) {
        genes.values[i] = parent(static_cast<uint32_t>(uniform(hash(birth.crossing_key, gene + i)) *
                                                       static_cast<float>(birth.parents)))[i];
      }
      return genes;
    }
    const auto mother = Quad<float>::load(parent(0)),
               father = Quad<float>::load(parent(birth.parents - 1));
    const uint32_t bits = hash(birth.crossing_key, gene / 32) >> gene % 32;
    for (uint32_t i = 0; i < kQuad; ++i)
      genes.values[i] = (bits >> i & 1) != 0 ? father.values[i] : mother.values[i];
    return genes;
  }

  RATOON_ANY_DEVICE void mutate(const Birth& birth, uint32_t child, uint32_t gene,
                                MutationMask mask, Quad<float>& genes) const {
    const uint32_t shift = gene % MutationMask::kGenes, segment = gene / kMutationSegment;
    const float* steps = mutations.steps_of(child, segment);
    uint32_t draw = mask.earlier + count_bits(mask.bits & ((1U << shift) - 1));
    for (uint32_t left = mask.bits >> shift & ((1U << kQuad) - 1); left != 0; left &= left - 1) {
      const float step =
          draw < mutations.kept ? steps[draw] : mutations.draw_step(birth.step_key, segment, draw);
      ++draw;
      for (uint32_t i = 0; i < kQuad; ++i) {
        if ((left & -left) == 1U << i) genes.values[i] += birth.intensity * step;
      }
    }
  }
};

}  // namespace ratoon::kernel
