// A quick share of the fuzzing, for any compiler: seeded changes to each target's seeds, with no
// guidance from coverage.
#include <gtest/gtest.h>

#include "fuzz/target.hpp"
#include "sip/sdp.hpp"
#include "support/dice.hpp"

namespace belfry::fuzz {

// Names each test.
std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name; }

namespace {

constexpr int inputs_a_target = 1500;

// Replaces a few bytes with nothing, with any byte, or with a piece of a seed.
void mutate(std::string& input, const Target& target, test::Dice& dice) {
  const std::string& donor = target.seeds[dice.below(target.seeds.size())];
  const size_t from = dice.below(donor.size());
  std::string piece = donor.substr(from, dice.below(12));
  if (dice.one_in(3)) piece = std::string(1, static_cast<char>(dice.below(256)));
  const size_t at = dice.below(input.size() + 1);
  input.replace(at, dice.one_in(2) ? piece.size() : dice.below(4), piece);
}

class Parser : public testing::TestWithParam<Target> {};

TEST_P(Parser, KeepsItsPromises) {
  const Target& target = GetParam();
  test::Dice dice(1);
  for (size_t i = 0; i < inputs_a_target; ++i) {
    std::string input = target.seeds[i % target.seeds.size()];
    for (size_t changes = i < target.seeds.size() ? 0 : 1 + dice.below(4); changes > 0; --changes) {
      mutate(input, target, dice);
    }
    ASSERT_NO_THROW(target.run(input)) << testing::PrintToString(input);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Parser, testing::ValuesIn(all_targets()));

TEST(Sdp, ALineWithAZeroByteIsRefusedAndNotRepeated) {
  using namespace std::string_literals;
  const std::string audio = "c=IN IP4 127.0.0.1\nm=audio 4000 RTP/AVP 8\n";
  EXPECT_EQ(sip::read_sdp(audio + "m=video 9 RTP/AVP 96").lines_after, "m=video 0 RTP/AVP 96\r\n");
  EXPECT_THROW(sip::read_sdp(audio + "m=vi\0deo 9 RTP/AVP 96"s), std::runtime_error);
}

TEST(Sdp, KeysNeverShareAPayloadTypeWithSpeech) {
  const std::string offer = "c=IN IP4 127.0.0.1\nm=audio 4000 RTP/AVP 8 96\na=rtpmap:";
  EXPECT_EQ(sip::read_sdp(offer + "96 telephone-event/8000").key_payload_type, 96);
  EXPECT_EQ(sip::read_sdp(offer + "8 telephone-event/8000").key_payload_type, std::nullopt);
}

}  // namespace
}  // namespace belfry::fuzz
