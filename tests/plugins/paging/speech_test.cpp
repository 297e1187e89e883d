#include "plugins/paging/paged_site.hpp"

namespace belfry::test {
namespace {

using namespace testing;

class Speech : public Paging {
 protected:
  // The option for an engine that runs `script` in `files`, where voice.wav is 300 ms of 700 Hz.
  std::string engine(const std::string& script) const {
    sine_file(files.path("voice.wav"), 700, 0.3);
    return fmt::format("speech_command = ['sh', '-c', 'cd {}; {}']\n", files.path(), script);
  }

  std::string file(const std::string& name) const { return read_file(files.path(name)); }

  const std::string with_tone = rule("go", "zone = 'hall', tone = 'beep', say = '{text ?? 1}'");
};

TEST_F(Speech, IsMadeOnceForAllZonesAndKeptAcrossARestart) {
  start(rule("go", "zone = '{zone}', say = 'Bed {bed}'"), engine("cat >> said; cat voice.wav"));
  site->emit("go", {"zone=hall", "bed=12"});
  site->emit("go", {"zone=yard", "bed=12"});
  ASSERT_TRUE(ended(2));
  site->stop();
  site->start();
  site->emit("go", {"zone=hall", "bed=12"});
  site->emit("go", {"zone=hall", "bed=13"});
  ASSERT_TRUE(ended(4));
  EXPECT_EQ(file("said"), "Bed 12\nBed 13\n");
  EXPECT_THAT(heard(hall), AllOf(SizeIs(3), Each(pitch(700, 300))));
}

TEST_F(Speech, TheTonePlaysWhileItIsMade) {
  start(with_tone,
        engine("until [ -e ready ]; do sleep 0.05; done; cat voice.wav") + "speech_timeout = '1m'");
  site->emit("go");
  ASSERT_TRUE(eventually([&] { return hall.count() > 40; }));
  EXPECT_THAT(heard(hall), ElementsAre(pitch(1000, 400)));
  files.write("ready", "");
  ASSERT_TRUE(ended(1));
  EXPECT_THAT(heard(hall), ElementsAre(pitch(1000, 400), pitch(700, 300)));
}

TEST_F(Speech, WhenTheEngineFailsTheToneStillSoundsAndTheFailureIsNotCached) {
  start(with_tone, engine("cat mended || exit 3"));
  site->emit("go");
  ASSERT_TRUE(ended(1));
  EXPECT_THAT(site->errors(), HasSubstr("the speech engine sh ended with status 3: cat: mended"));
  EXPECT_THAT(site->events("belfry/failed/pa"), SizeIs(1));
  files.write("mended", file("voice.wav"));
  site->emit("go");
  ASSERT_TRUE(ended(2));
  EXPECT_THAT(heard(hall), ElementsAre(pitch(1000, 400), pitch(1000, 400), pitch(700, 300)));
}

TEST_F(Speech, AChimeStandsInWhenThereIsNoEngineAndNoTone) {
  start(rule("go", "zone = 'hall', say = 'Hello'"), "speech_command = 'no-such-engine --fast'");
  site->emit("go");
  ASSERT_TRUE(ended(1));
  EXPECT_THAT(heard(hall), ElementsAre(pitch(784), pitch(622)));
  EXPECT_THAT(site->errors(), HasSubstr("cannot run the speech engine no-such-engine: No such"));
}

TEST_F(Speech, ATextWithNoWordsIsNotASilentPage) {
  start(rule("go", "zone = 'hall', say = '{missing}'"));
  site->emit("go");
  ASSERT_TRUE(ended(1));
  EXPECT_THAT(heard(hall), ElementsAre(pitch(784), pitch(622)));
  EXPECT_THAT(site->errors(), HasSubstr("found nothing to say"));
}

TEST(Voice, ThatDoesNotExistIsAPackError) {
  const std::string device = "[device.pa]\ntype = 'paging'\nzones.a.address = '127.0.0.1:5004'\n";
  EXPECT_EQ(check_pack(device + "voice = 'de'").status, 0);
  const Result result = check_pack(device + "voice = 'xx'");
  EXPECT_THAT(result.out + result.err, ContainsRegex("site.toml:4:.*voice does not exist"));
}

TEST_F(Speech, AnEngineThatHangsIsEnded) {
  start(with_tone, engine("sleep 100") + "speech_timeout = '200ms'");
  site->emit("go");
  ASSERT_TRUE(ended(1));
  EXPECT_THAT(heard(hall), ElementsAre(pitch(1000, 400)));
  EXPECT_THAT(site->errors(), HasSubstr("took longer than 200ms"));
}

TEST_F(Speech, AHungEngineHoldsUpNoOtherTextAndDoesNotOutliveBelfry) {
  start(rule("go", "zone = '{zone}', say = '{zone}'"),
        engine("grep -q hall && echo $$ > pid && sleep 100; cat voice.wav") +
            "speech_timeout = '2m'");
  site->emit("go", {"zone=hall"});
  ASSERT_TRUE(eventually([&] { return file("pid").ends_with('\n'); }));
  site->emit("go", {"zone=yard"});
  ASSERT_TRUE(ended(1));
  EXPECT_THAT(heard(yard), ElementsAre(pitch(700, 300)));
  site->stop();
  EXPECT_EQ(read_file(fmt::format("/proc/{}/cmdline", trim(file("pid")))), "");
}

TEST_F(Speech, ATextThatIsTooLongCostsOnlyItself) {
  start(with_tone);
  site->emit("go", {"text=" + std::string(4001, 'a')});
  ASSERT_TRUE(ended(1));
  EXPECT_THAT(heard(hall), ElementsAre(pitch(1000, 400)));
  EXPECT_THAT(site->errors(), HasSubstr("longer than 4,000 bytes"));
}

// To espeak-ng, the first would be an option, the second would mute it, and the third phonemes.
TEST_F(Speech, TextFromAnEventStaysText) {
  start(rule("go", "zone = 'hall', say = '{text}'"));
  site->emit("go", {"text=--help \0010A fire [[exit]]"});
  ASSERT_TRUE(ended(1));
  EXPECT_TRUE(says(decode(hall.payload()), " --help 0A fire [ [exit]]"));
}

}  // namespace
}  // namespace belfry::test
