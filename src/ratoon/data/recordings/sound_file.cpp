#include "ratoon/data/recordings/sound_file.h"

#include <sndfile.h>
#include <soxr.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "ratoon/base/error.h"
#include "ratoon/base/memory.h"
#include "ratoon/data/recordings/log_mel.h"

namespace ratoon {
namespace {

constexpr size_t kSoundBlock = 1 << 12;
// A slower file leaves so many of a model's bands empty that its answers suffer.
constexpr double kSlowestSound = 2.0 / 3;
// Shorter ones are not worth asking how much memory there is.
constexpr double kLongSound = 1e7;
// Neither library is safe to set up on two threads at once.
std::mutex sound_setup;

struct SoundFile {
  SF_INFO info{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file{nullptr, sf_close};

  explicit SoundFile(const Path& path) {
    const std::lock_guard lock(sound_setup);
    file.reset(sf_open(path.c_str(), SFM_READ, &info));
    if (!file) throw InputError("it cannot be read as sound: {}", sf_strerror(nullptr));
    if (info.frames == 0) throw InputError("it holds no sound");
    if (info.samplerate < LogMel::kLowestRate) {
      throw InputError(
          "it has {} samples in a second, and sound needs {}; save a slower signal as CSV",
          info.samplerate, LogMel::kLowestRate);
    }
  }

  // Gives nothing at the end.
  void read_mixed(std::vector<float>& block) {
    const auto channels = static_cast<size_t>(info.channels);
    block.resize(kSoundBlock * channels);
    const auto count = static_cast<size_t>(sf_readf_float(file.get(), block.data(), kSoundBlock));
    if (sf_error(file.get()) != SF_ERR_NO_ERROR)
      throw InputError("damaged: {}", sf_strerror(file.get()));
    for (size_t t = 0; t < count && channels > 1; ++t) {
      const float* first = &block[t * channels];
      block[t] = std::accumulate(first, first + channels, 0.0F) / static_cast<float>(channels);
    }
    block.resize(count);
  }

  // What brings its samples to 16 bits. Floats are often saved on that scale already.
  float gain() {
    constexpr float kFullScale = 32768;
    const int type = info.format & SF_FORMAT_SUBMASK;
    double peak = 0;
    if (type == SF_FORMAT_FLOAT || type == SF_FORMAT_DOUBLE)
      sf_command(file.get(), SFC_CALC_SIGNAL_MAX, &peak, sizeof peak);
    return peak > 1 && std::isfinite(peak) ? static_cast<float>(kFullScale / peak) : kFullScale;
  }
};

}  // namespace

bool is_sound(std::string_view opening) {
  return opening.starts_with("RIFF") || opening.starts_with("RF64") || opening.starts_with("fLaC");
}

double sound_rate(const Path& path) { return SoundFile(path).info.samplerate; }

Recording read_sound(const Path& path, double rate) {
  SoundFile sound(path);
  const double own_rate = sound.info.samplerate;
  if (own_rate < kSlowestSound * rate) {
    throw InputError(
        "it has {} samples in a second, too few for a model of {}; train with a lower --rate",
        own_rate, rate);
  }
  std::unique_ptr<soxr, void (*)(soxr_t)> resampler(nullptr, soxr_delete);
  if (own_rate != rate) {
    const std::lock_guard lock(sound_setup);
    soxr_error_t error = nullptr;
    resampler.reset(soxr_create(own_rate, rate, 1, &error, nullptr, nullptr, nullptr));
    if (error != nullptr) throw InputError("it cannot be resampled: {}", error);
  }
  const double length = static_cast<double>(sound.info.frames) * rate / own_rate;
  if (length > kLongSound) require_memory(2 * sizeof(int16_t) * length, "the sound");
  const float gain = sound.gain();
  std::vector<int16_t> samples;
  const auto append = [&](std::span<const float> block) {
    const size_t first = samples.size();
    samples.resize(first + block.size());
    std::ranges::transform(
        block, samples.begin() + static_cast<ptrdiff_t>(first), [&](float value) {
          return static_cast<int16_t>(
              std::isnan(value) ? 0 : std::clamp(value * gain, -32768.0F, 32767.0F));
        });
  };
  std::vector<float> block, resampled(4 * kSoundBlock);
  for (size_t made = 1; made > 0 || !block.empty();) {
    sound.read_mixed(block);
    made = 0;
    if (resampler) {
      const soxr_error_t error =
          soxr_process(resampler.get(), block.empty() ? nullptr : block.data(), block.size(),
                       nullptr, resampled.data(), resampled.size(), &made);
      if (error != nullptr) throw InputError("it cannot be resampled: {}", error);
    }
    append(resampler ? std::span(resampled).first(made) : std::span(block));
  }
  Recording recording;
  recording.takes.push_back(
      {0, static_cast<double>(LogMel::step_at(rate)) / rate, LogMel(rate).levels(samples)});
  recording.is_resampled = resampler != nullptr;
  return recording;
}

}  // namespace ratoon
