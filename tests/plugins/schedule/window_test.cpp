#include <gmock/gmock.h>

#include "site.hpp"

namespace belfry::test {
namespace {

using testing::HasSubstr;

TEST(Window, IncludesItsStartAndNotItsEnd) {
  ScheduleSite({"from = '08:00', to = '5:00 pm'"})
      .expect({"-2027-01-04T07:59:59.999", "+2027-01-04T08:00", "+2027-01-04T16:59:59.999",
               "-2027-01-04T17:00"});
}

TEST(Window, TakesMidnightForAnEndThatIsLeftOut) {
  ScheduleSite({"days = 'mon', from = '18:00'"})
      .expect({"-2027-01-04T17:59", "+2027-01-04T23:59", "-2027-01-05T00:00"});
  ScheduleSite({"days = 'mon', to = '06:00'"})
      .expect({"-2027-01-03T23:59", "+2027-01-04T00:00", "-2027-01-04T06:00"});
}

TEST(Window, IsTheWholeDayIfItsEndsAreEqual) {
  ScheduleSite({"days = 'mon', from = '09:00', to = '09:00'"})
      .expect({"+2027-01-04T00:00", "+2027-01-04T23:59", "-2027-01-05T08:00"});
}

TEST(Window, GivesANightToTheDateOnWhichItStarts) {
  ScheduleSite(
      {"from = '22:00', to = '06:00', only = '2027-01-04 .. 2027/1/6', except = 2027-01-05"})
      .expect({"-2027-01-04T03:00", "+2027-01-05T03:00", "-2027-01-06T03:00", "+2027-01-07T03:00",
               "-2027-01-07T22:00"});
}

TEST(Window, TakesARangeAsItIsPastedFromALetter) {
  for (const std::string range :
       {"2027-01-04 to 2027-01-06", "2027-01-04\u00A0\u2013 2027-01-06\u00A0",
        "2027\u201101\u201104\u20262027\u201101\u201106"}) {
    ScheduleSite({"only = '" + range + "'"})
        .expect(
            {"-2027-01-03T23:59", "+2027-01-04T00:00", "+2027-01-06T23:59", "-2027-01-07T00:00"});
  }
}

TEST(Window, OutsideInvertsTheWhole) {
  ScheduleSite({"from = '08:00', to = '17:00', except = [2027-01-05], outside = true"})
      .expect({"+2027-01-04T07:00", "-2027-01-04T12:00", "+2027-01-05T12:00"});
}

TEST(Window, ExplainsWhyItIsNotMet) {
  const ScheduleSite site({"days = 'mon-fri', from = '22:00', to = '06:00', only = "
                           "'2027-01-01..2027-01-31', except = 'days.ics'"},
                          calendar_of({"DTSTART:20270106\nSUMMARY:Dreik\xC3\r\n \xB6nig\\, frei"}));
  EXPECT_THAT(site.explain("2027-01-04T12:00"),
              HasSubstr("it is 12:00 on Monday 2027-01-04, outside 22:00 to 06:00"));
  EXPECT_THAT(site.explain("2027-01-04T03:00"),
              HasSubstr("in the window of Sunday 2027-01-03, which is not among `days`"));
  EXPECT_THAT(site.explain("2027-02-01T23:00"), HasSubstr("which `only` does not cover"));
  EXPECT_THAT(site.explain("2027-01-06T23:00"),
              HasSubstr(R"(`except` covers with \"Dreikönig, frei\" in days.ics)"));
  EXPECT_THAT(
      ScheduleSite({"outside = true"}).explain("2027-01-04T12:00:30"),
      HasSubstr("12:00:30 on Monday 2027-01-04, within the schedule, and `outside` is true"));
}

TEST(Window, TakesAChangedCalendarAtAReloadAndKeepsTheOldOneIfItIsBad) {
  const std::string rule = R"(
[[rule]]
id = "bell"
on = "ask/{n}"
do = [{ action = "log", text = "{n}" }]
)";
  const std::string pack = rule + "require = { type = 'schedule', only = 'days.ics' }";
  LiveSite site(rule);
  site.folder().write("days.ics", calendar_of({"DTSTART:19700101\nRRULE:FREQ=DAILY"}));
  ASSERT_EQ(site.reload(pack).status, 0);
  site.emit("ask/1");
  site.folder().write("days.ics", "BEGIN:VCALENDAR\n");
  EXPECT_EQ(site.reload(pack).status, 1);
  site.emit("ask/2");
  site.folder().write("days.ics", calendar_of({}));
  ASSERT_EQ(site.reload(pack).status, 0);
  site.emit("ask/3");
  EXPECT_THAT(site.logged(), testing::ElementsAre("1", "2"));
}

}  // namespace
}  // namespace belfry::test
