// The first layer's sums are sums over the features. From the row at which all inputs are 0 to the
// given one, each unit is taken to move along a straight line, so that the scores are sums over the
// features too. This is DeepLIFT's rescale rule.

#include <numeric>

#include "ratoon/base/category_codes.h"
#include "ratoon/base/memory.h"
#include "ratoon/explain/attribution.h"
#include "ratoon/explain/kernels.h"
#include "ratoon/network/multiply.h"
#include "ratoon/network/units.h"

namespace ratoon::explain {
namespace {

constexpr size_t kBlock = kBlockExamples;

// The first layer's weights for some of its inputs.
struct Slice {
  std::vector<uint32_t> inputs;
  std::vector<float> weights;  // For each input, and then each unit.
};

// A pass through the network. For each layer, a row for each unit.
struct Activity {
  std::vector<Buffer<float>> sums, outputs;
};

struct NetworkBench {
  LaneBlocks given, donors;
  Bytes unpacked{};
  Activity activity{};
  Buffer<float> inputs{}, parts{}, factors{}, earlier_factors{}, shares{};
};

class NetworkAttribution final : public Attribution {
 public:
  explicit NetworkAttribution(const Subject& subject)
      : Attribution(subject),
        model_(std::get<NetworkModel>(subject.model.evolved)),
        layers_(model_.network.layers()),
        units_(layers_[0].outputs),
        silent_outputs_(subject.outputs() - layers_.back().outputs) {
    const Bytes& counts = model_.coding.category_counts;
    first_inputs_ = {0};
    for (size_t byte = 0; byte < subject.typical_row.size(); ++byte)
      first_inputs_.push_back(first_inputs_.back() + (counts.empty() ? 1 : counts[byte]));
    features_.resize(subject.features.size());
    for (size_t byte = 0; byte < subject.typical_row.size(); ++byte)
      add_byte(byte, features_[subject.features.of_byte[byte]]);
    at_zero_ = blank_activity();
    finish(at_zero_);
  }

  bool is_local() const override { return true; }

  std::vector<float> base(Workers& /*workers*/) const override {
    std::vector<float> points(silent_outputs_);
    for (size_t i = 0; i < layers_.back().outputs; ++i)
      points.push_back(at_zero_.outputs.back()[i * kBlock] * kTallyPerScore);
    return points;
  }

  void share(Rows rows, Workers& workers, const Receiver& receive) const override {
    const size_t part_size = units_ * kBlock, outputs = subject_.outputs();
    require_memory(4.0 * workers.count() * features_.size() * part_size, "the network's shares");
    std::vector<NetworkBench> benches = make_benches(workers);
    workers.for_each(divide_rounding_up(rows.size(), kLanes), [&](size_t block, size_t worker) {
      NetworkBench& bench = benches[worker];
      const Rows own = lanes_of(rows, block);
      load(own, bench, bench.given);
      bench.parts.resize(features_.size() * part_size);
      bench.shares.resize(features_.size() * outputs * kLanes, 0);
      for (size_t lane = 0; lane < own.size(); lane += kBlock) {
        bench.activity = blank_activity();
        for (size_t i = 0; i < features_.size(); ++i) {
          project(features_[i], bench.given[0].bytes + lane, bench, &bench.parts[i * part_size]);
          add_scaled(&bench.parts[i * part_size], 1, part_size, bench.activity.sums[0].data());
        }
        finish(bench.activity);
        find_factors(bench);
        // A silent output has a row before each feature's one.
        sum_products(bench.parts.data(), features_.size(), bench.factors.data(), units_,
                     layers_.back().outputs, kBlock, &bench.shares[silent_outputs_ * kLanes + lane],
                     (1 + silent_outputs_) * kLanes);
      }
      receive(block * kLanes, own.size(), bench.shares.data(), kLanes);
    });
  }

  std::vector<float> changes(Rows rows, Rows donors, std::span<const Trial> trials,
                             Workers& workers) const override {
    const size_t outputs = subject_.outputs(), part_size = units_ * kBlock;
    std::map<size_t, Slice> slices;
    for (const Trial& trial : trials) {
      const auto [slice, is_new] = slices.try_emplace(trial.group);
      for (const size_t byte : subject_.groups[trial.group].bytes) {
        if (is_new) add_byte(byte, slice->second);
      }
    }
    std::vector<float> all(trials.size() * outputs * rows.size());
    std::vector<NetworkBench> benches = make_benches(workers);
    workers.for_each(divide_rounding_up(rows.size(), kLanes), [&](size_t block, size_t worker) {
      NetworkBench& bench = benches[worker];
      const size_t count = lanes_of(rows, block).size();
      load(lanes_of(rows, block), bench, bench.given);
      load(lanes_of(donors, block), bench, bench.donors);
      bench.parts.resize(part_size);
      bench.activity = blank_activity();
      for (size_t lane = 0; lane < count; lane += kBlock) {
        Activity before = blank_activity();
        for (const Slice& feature : features_) {
          project(feature, bench.given[0].bytes + lane, bench, bench.parts.data());
          add_scaled(bench.parts.data(), 1, part_size, before.sums[0].data());
        }
        finish(before);
        for (size_t i = 0; i < trials.size(); ++i) {
          try_one(trials[i], slices.at(trials[i].group), lane, before, bench);
          for (size_t output = silent_outputs_, at = 0; output < outputs; ++output, at += kBlock) {
            float* const out = &all[(i * outputs + output) * rows.size() + block * kLanes + lane];
            const float *now = &bench.activity.outputs.back()[at],
                        *then = &before.outputs.back()[at];
            for (size_t row = 0; row < std::min(kBlock, count - lane); ++row)
              out[row] = (now[row] - then[row]) * kTallyPerScore;
          }
        }
      }
    });
    return all;
  }

 private:
  const float* weights_of(const Layer& layer) const { return &model_.weights[layer.offset]; }

  void add_byte(size_t byte, Slice& slice) const {
    for (uint32_t input = first_inputs_[byte]; input < first_inputs_[byte + 1]; ++input) {
      slice.inputs.push_back(input);
      for (const float weight : std::span(weights_of(layers_[0]) + input * units_, units_))
        slice.weights.push_back(weight * model_.coding.scale);
    }
  }

  std::vector<NetworkBench> make_benches(const Workers& workers) const {
    return {workers.count(), {LaneBlocks(layers_[0].inputs), LaneBlocks(layers_[0].inputs)}};
  }

  void load(Rows rows, NetworkBench& bench, LaneBlocks& block) const {
    block.resize(1);
    if (model_.coding.category_counts.empty()) return block.fill(0, rows);
    const size_t width = layers_[0].inputs;
    bench.unpacked.resize(rows.size() * width);
    std::vector<const uint8_t*> unpacked;
    for (const uint8_t* row : rows) {
      uint8_t* const out = &bench.unpacked[unpacked.size() * width];
      unpack_codes(model_.coding.category_counts, row, out);
      unpacked.push_back(out);
    }
    block.fill(0, unpacked);
  }

  // With only the biases in the first layer's sums.
  Activity blank_activity() const {
    Activity activity;
    for (const Layer& layer : layers_) {
      activity.sums.emplace_back(layer.outputs * kBlock);
      // The last row is for the next layer's biases.
      activity.outputs.emplace_back((layer.outputs + 1) * kBlock, 1.0F);
    }
    const float* const biases = weights_of(layers_[0]) + layers_[0].inputs * units_;
    for (size_t unit = 0; unit < units_; ++unit)
      std::fill_n(&activity.sums[0][unit * kBlock], kBlock, biases[unit]);
    return activity;
  }

  // Goes on from the first layer's sums.
  void finish(Activity& activity) const {
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      if (i > 0) {
        multiply({weights_of(layer), layer.outputs, layer.rows(), 1, layer.outputs},
                 activity.outputs[i - 1].data(), kBlock, activity.sums[i].data());
      }
      activate(layer, activity.sums[i].data(), {}, activity.outputs[i].data());
    }
  }

  void weigh_inputs(const Slice& slice, const NetworkBench& bench, float* sums) const {
    multiply({slice.weights.data(), units_, slice.inputs.size(), 1, units_}, bench.inputs.data(),
             kBlock, sums);
  }

  // What a slice adds to the first layer's sums.
  void project(const Slice& slice, const uint8_t* lanes, NetworkBench& bench, float* sums) const {
    bench.inputs.resize(std::max(bench.inputs.size(), slice.inputs.size() * kBlock));
    for (size_t i = 0; const size_t input : slice.inputs) {
      widen_bytes(lanes + input * kLanes, model_.coding.zeros[input], kBlock,
                  &bench.inputs[i++ * kBlock]);
    }
    weigh_inputs(slice, bench, sums);
  }

  void try_one(const Trial& trial, const Slice& slice, size_t lane, const Activity& before,
               NetworkBench& bench) const {
    assign_zeros(bench.inputs, slice.inputs.size() * kBlock);
    const auto change = [&](size_t input, const uint8_t* values) {
      const size_t place = std::ranges::lower_bound(slice.inputs, input) - slice.inputs.begin();
      subtract_bytes(values, bench.given[0].bytes + input * kLanes + lane, kBlock,
                     &bench.inputs[place * kBlock]);
    };
    const auto set = [&](size_t byte, uint8_t value) {
      std::array<uint8_t, kCategoriesPerByte> unpacked;
      const uint8_t count = first_inputs_[byte + 1] - first_inputs_[byte];
      unpack_codes({&count, 1}, &value, unpacked.data());
      for (size_t i = 0; i < count; ++i)
        change(first_inputs_[byte] + i, Bytes(kBlock, unpacked[i]).data());
    };
    trial.apply(subject_, set, [&](size_t byte) {
      for (size_t input = first_inputs_[byte]; input < first_inputs_[byte + 1]; ++input)
        change(input, bench.donors[0].bytes + input * kLanes + lane);
    });
    weigh_inputs(slice, bench, bench.activity.sums[0].data());
    add_scaled(before.sums[0].data(), 1, units_ * kBlock, bench.activity.sums[0].data());
    finish(bench.activity);
  }

  // How many points of each output a unit of each of the first layer's sums is worth.
  void find_factors(NetworkBench& bench) const {
    const size_t outputs = layers_.back().outputs, row = outputs * kBlock;
    const size_t last = layers_.size() - 1;
    bench.factors.resize(layers_[last > 0 ? last - 1 : 0].outputs * row);
    for (size_t i = 0; i * kBlock < bench.factors.size(); ++i) {
      const float weight = last > 0 ? weights_of(layers_[last])[i] : i / outputs == i % outputs;
      std::fill_n(&bench.factors[i * kBlock], kBlock, weight * kTallyPerScore);
    }
    for (size_t i = last; i-- > 0;) {
      const Layer& layer = layers_[i];
      for (size_t unit = 0, at = 0; unit < layer.outputs; ++unit, at += kBlock) {
        scale_by_secant(&bench.activity.sums[i][at], at_zero_.sums[i][at],
                        &bench.activity.outputs[i][at], at_zero_.outputs[i][at], outputs, kBlock,
                        &bench.factors[unit * row]);
      }
      if (i == 0) break;
      bench.earlier_factors.resize(layer.inputs * row);
      multiply({weights_of(layer), layer.inputs, layer.outputs, layer.outputs, 1},
               bench.factors.data(), row, bench.earlier_factors.data());
      bench.factors.swap(bench.earlier_factors);
    }
  }

  const NetworkModel& model_;
  const std::vector<Layer>& layers_;
  const size_t units_;                  // Of the first layer.
  const size_t silent_outputs_;         // Of two classes, the first always scores 0.
  std::vector<uint32_t> first_inputs_;  // For each byte, which may hold several, and the end.
  std::vector<Slice> features_;
  Activity at_zero_;
};

}  // namespace

std::unique_ptr<Attribution> network_attribution(const Subject& subject) {
  return std::make_unique<NetworkAttribution>(subject);
}

}  // namespace ratoon::explain
