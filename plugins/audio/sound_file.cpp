#include "audio/sound_file.hpp"

#include <fcntl.h>
#include <sndfile.h>
#include <speex/speex_resampler.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

namespace belfry::audio {
namespace {

constexpr std::chrono::seconds longest = 10min;
constexpr const char* too_long = "lasts longer than 10 minutes";
constexpr sf_count_t block_size = 4096;

class Resampler {
 public:
  explicit Resampler(int rate)
      : rate_(rate),
        state_(speex_resampler_init(1, rate, sample_rate, SPEEX_RESAMPLER_QUALITY_DESKTOP, nullptr),
               speex_resampler_destroy) {
    if (!state_) throw std::bad_alloc();
    speex_resampler_skip_zeros(state_.get());
  }

  void append(const std::vector<int16_t>& input, Samples& output) {
    if (rate_ == sample_rate) {
      output.insert(output.end(), input.begin(), input.end());
      return;
    }
    const size_t start = output.size();
    auto taken = static_cast<spx_uint32_t>(input.size());
    auto made = static_cast<spx_uint32_t>((input.size() * sample_rate / rate_) + 16);
    output.resize(start + made);
    speex_resampler_process_int(state_.get(), 0, input.data(), &taken, &output[start], &made);
    output.resize(start + made);
  }

  // Pushes out what the filter still holds.
  void finish(Samples& output) {
    if (rate_ == sample_rate) return;
    append(std::vector<int16_t>(speex_resampler_get_input_latency(state_.get())), output);
  }

 private:
  int rate_;
  std::unique_ptr<SpeexResamplerState, void (*)(SpeexResamplerState*)> state_;
};

}  // namespace

// O_NONBLOCK, or opening a named pipe would never return.
SoundFile::SoundFile(const std::string& path)
    : SoundFile({open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), path.c_str()}, path) {}

SoundFile::SoundFile(Descriptor source, std::string name)
    : source_(std::move(source)), name_(std::move(name)), file_(nullptr, sf_close) {
  SF_INFO info{};
  {
    // libsndfile keeps the reason for a failed open in a global. It also closes the descriptor
    // then, even when told not to, so it gets its own.
    static std::mutex opening;
    const std::scoped_lock lock(opening);
    file_.reset(sf_open_fd(fcntl(source_.get(), F_DUPFD_CLOEXEC, 0), SFM_READ, &info, SF_TRUE));
    if (!file_) refuse(std::string("is not a sound that can be played: ") + sf_strerror(nullptr));
  }
  rate_ = info.samplerate;
  channels_ = info.channels;
  if (rate_ < 1000 || rate_ > 384000) refuse("has a sample rate outside 1 to 384 kHz");
  if (info.frames != SF_COUNT_MAX && info.frames > longest.count() * rate_) refuse(too_long);
  if (!read_block()) refuse("holds no sound");
}

Samples SoundFile::decode(const std::stop_token& stop) {
  Resampler resampler(rate_);
  Samples samples;
  do {
    if (stop.stop_requested()) refuse("was not read, as belfry is stopping");
    if (samples.size() > samples_in(longest)) refuse(too_long);
    resampler.append(block_, samples);
  } while (read_block());
  resampler.finish(samples);
  samples.shrink_to_fit();
  return samples;
}

void SoundFile::refuse(const std::string& why) const {
  throw std::runtime_error(name_ + " " + why);
}

// As floats, since libsndfile would round those of a floating-point file to 0 and 1.
bool SoundFile::read_block() {
  std::vector<float> frames(block_size * channels_);
  block_.resize(sf_readf_float(file_.get(), frames.data(), block_size));
  if (sf_error(file_.get()) != 0) refuse(std::string("is damaged: ") + sf_strerror(file_.get()));
  for (size_t i = 0; i < block_.size(); ++i) {
    const float* frame = &frames[i * channels_];
    const double mean =
        std::accumulate(frame, frame + channels_, 0.0) / static_cast<double>(channels_);
    const double scaled = std::isnan(mean) ? 0 : std::clamp(mean * 32768, -32768.0, 32767.0);
    block_[i] = static_cast<int16_t>(scaled);
  }
  return !block_.empty();
}

}  // namespace belfry::audio
