#include <fmt/format.h>
#include <gtest/gtest.h>

#include <belfry/text.hpp>

#include "site.hpp"

namespace belfry::test {
namespace {

std::string exported(const std::string& name) {
  return read_file(TEST_FOLDER "/exports/" + name + ".ics");
}

void expect_event(const std::string& event, const std::vector<std::string>& marked_times) {
  SCOPED_TRACE(event.substr(0, 200));
  keeping_to(calendar_of({event})).expect(marked_times);
}

TEST(Calendar, ReadsGooglesShape) {
  keeping_to(exported("google"), "America/Chicago")
      .expect({"+2027-03-02T18:00", "-2027-03-02T19:00", "-2027-03-09T18:30", "+2027-03-16T18:30",
               "-2027-03-23T18:30", "+2027-03-24T19:30", "+2027-04-06T18:30", "-2027-04-13T18:30",
               "+2027-05-01T10:00", "-2027-05-30T23:59", "+2027-05-31T23:59", "-2027-06-01T00:00"});
}

TEST(Calendar, ReadsOutlooksShape) {
  keeping_to(exported("outlook"))
      .expect({"+2027-01-29T10:00", "-2027-02-26T10:00", "-2027-03-30T10:00", "+2027-03-31T10:00",
               "-2027-03-31T11:00", "-2027-04-30T10:00", "+2027-06-07T12:00", "-2027-06-14T12:00",
               "+2027-06-15T12:00", "+2027-06-21T12:00", "-2027-06-28T12:00", "+3027-01-31T10:00",
               "+3027-07-31T08:00Z", "-3027-07-31T09:00Z"});
  keeping_to(exported("outlook"), "Asia/Tokyo").expect({"+2027-06-15T00:00", "-2027-06-16T00:00"});
}

TEST(Calendar, ReadsApplesShape) {
  keeping_to(exported("apple"), "UTC")
      .expect({"+2027-10-25T08:30", "-2027-11-01T08:30", "+2027-11-01T09:30", "-2027-11-08T09:30",
               "-2027-12-01T12:00", "+2027-12-26T23:59", "-2027-12-27T00:00"});
}

TEST(Calendar, TakesJoinedFilesWithAnyLineEndsAndByteOrderMarks) {
  for (const char* end : {"\n", "\r\n", "\r", "\r\n\r\n"}) {
    const std::string joined =
        "\xEF\xBB\xBF" + exported("google") + "\xEF\xBB\xBF" + exported("apple");
    keeping_to(fmt::format("{}", fmt::join(split(trim(joined), '\n'), end)))
        .expect({"+2027-05-31T12:00", "-2027-06-01T12:00", "+2027-12-25T12:00"});
  }
}

TEST(Calendar, IgnoresStraySpaces) {
  expect_event(
      "DTSTART: 20270104 \nRRULE:FREQ=WEEKLY; INTERVAL= 2; BYDAY=MO, TU \nEXDATE:2027 \n 0118 ",
      {"+2027-01-05T12:00", "-2027-01-11T12:00", "-2027-01-18T12:00", "+2027-01-19T12:00"});
}

TEST(Calendar, TakesALineThatIsSaidTwice) {
  expect_event("UID:a\nDTSTART:20270104\nUID:a", {"+2027-01-04T12:00", "-2027-01-05T12:00"});
}

TEST(Calendar, KnowsExchangesNameForUtc) {
  expect_event("DTSTART;TZID=\"tzone://Microsoft/Utc\":20270701T090000\nDURATION:PT1H",
               {"-2027-07-01T10:59", "+2027-07-01T11:00"});
}

TEST(Calendar, TakesAZonesNameWithoutItsQuotes) {
  const std::string event =
      "DTSTART;TZID=(UTC+01:00) Amsterdam, Berlin, Bern:20270801T090000\nDURATION:PT1H";
  keeping_to(exported("outlook") + calendar_of({event}), "UTC")
      .expect({"+2027-08-01T07:00", "-2027-08-01T08:00"});
}

TEST(Calendar, GivesANightToItsAllDayEventButTakesATimedOneAsItsTime) {
  ScheduleSite(
      {"from = '22:00', to = '06:00', only = 'days.ics'"},
      calendar_of({"DTSTART;VALUE=DATE:20270104", "DTSTART:20270107T000000\nDURATION:P1D"}))
      .expect({"-2027-01-04T03:00", "+2027-01-05T03:00", "+2027-01-07T03:00", "-2027-01-08T03:00"});
}

TEST(Calendar, FindsAZoneThatTheFileDoesNotDefine) {
  for (const char* zone : {"America/New_York", "Eastern Standard Time", "\"Eastern Standard Time\"",
                           "EST5EDT", "/example.org/2005_1/America/New_York"}) {
    expect_event(fmt::format("DTSTART;TZID={}:20270701T090000\nDURATION:PT1H", zone),
                 {"-2027-07-01T14:59", "+2027-07-01T15:00", "-2027-07-01T16:00"});
  }
}

TEST(Calendar, KnowsHowLongAnEventIs) {
  expect_event("DTSTART:20270327T120000\nDURATION:P1D", {"+2027-03-28T11:59", "-2027-03-28T12:00"});
  expect_event("DTSTART:20270327T120000\nDURATION:PT24H",
               {"+2027-03-28T12:59", "-2027-03-28T13:00"});
  expect_event("DTSTART:20270104\nDURATION:P1W", {"+2027-01-10T23:59", "-2027-01-11T00:00"});
  expect_event("DTSTART:20270104\nDTEND:20270104", {"+2027-01-04T23:59", "-2027-01-05T00:00"});
  expect_event("DTSTART:20270104T090000", {"-2027-01-04T09:00"});
  expect_event("DTSTART:20270104T090000\nDTEND;TZID=America/New_York:20270104T090000",
               {"+2027-01-04T14:59", "-2027-01-04T15:00"});
}

TEST(Calendar, MovesASkippedTimeOnAndTakesTheFirstOfARepeatedOne) {
  const std::string nightly =
      "DTSTART;TZID=\"(UTC+01:00) Amsterdam, Berlin, "
      "Bern\":20270101T023000\nDURATION:PT10M\nRRULE:FREQ=DAILY";
  const std::vector<std::string> times = {"-2027-03-28T00:30Z", "+2027-03-28T01:30Z",
                                          "+2027-10-31T00:30Z", "-2027-10-31T01:30Z"};
  keeping_to(exported("outlook") + calendar_of({nightly})).expect(times);
  expect_event("DTSTART;TZID=Europe/Berlin:20270101T023000\nDURATION:PT10M\nRRULE:FREQ=DAILY",
               times);
}

TEST(Calendar, AddsAndLeavesOutDates) {
  expect_event(
      "DTSTART:20270104T090000\nDURATION:PT1H\nRDATE:20270105T100000,20270106T100000\n"
      "RDATE;VALUE=DATE:20270107\nEXDATE:20270106T090000Z\nEXDATE;VALUE=DATE:20270104\n"
      "RDATE;VALUE=PERIOD:20270108T080000Z/PT3H,20270109T080000Z/20270109T083000Z",
      {"-2027-01-04T09:00", "+2027-01-05T10:59", "-2027-01-06T10:00", "+2027-01-07T09:00",
       "+2027-01-08T11:59", "+2027-01-09T09:29", "-2027-01-09T09:30"});
  expect_event("DTSTART;VALUE=DATE:20270104\nRDATE;VALUE=DATE:20270201,20270301",
               {"+2027-02-01T00:00", "-2027-02-02T00:00", "+2027-03-01T23:59"});
}

TEST(Calendar, ReadsAllOfALongList) {
  std::string dates = "EXDATE;VALUE=DATE:20270101";
  for (int year = 2028; year < 2700; ++year) dates += fmt::format(",{}0101", year);
  expect_event("DTSTART:20270101\nRRULE:FREQ=YEARLY\n" + dates,
               {"-2699-01-01T12:00", "+2700-01-01T12:00"});
}

TEST(Calendar, DropsWhatIsCancelledOrRevised) {
  keeping_to(
      calendar_of({"UID:a\nDTSTART:20270104T090000\nDURATION:PT1H\nRRULE:FREQ=DAILY;COUNT=3",
                   "UID:a\nRECURRENCE-ID:20270105T080000Z\nSTATUS:CANCELLED",
                   "UID:b\nDTSTART:20270201\nRRULE:FREQ=DAILY\nstatus:cancelled",
                   "UID:b\nRECURRENCE-ID:20270202\nDTSTART:20270203",
                   "UID:c\nSEQUENCE:2\nDTSTART:20270302", "UID:c\nSEQUENCE:1\nDTSTART:20270301",
                   "UID:d\nDTSTART:20270401", "UID:d\nDTSTART:20270402",
                   "UID:e\nRECURRENCE-ID:20270501\nDTSTART:20270502\nRRULE:FREQ=DAILY"}))
      .expect({"+2027-01-04T09:00", "-2027-01-05T09:00", "+2027-01-06T09:00", "-2027-02-01T09:00",
               "-2027-02-03T09:00", "-2027-03-01T09:00", "+2027-03-02T09:00", "+2027-04-01T09:00",
               "+2027-04-02T09:00", "+2027-05-02T09:00", "-2027-05-03T09:00"});
}

TEST(Calendar, ChangesAnOccurrenceAndAllLaterOnes) {
  const std::string onward = "UID:a\nRECURRENCE-ID;RANGE=THISANDFUTURE";
  const std::string mondays =
      "UID:a\nDTSTART;TZID=Europe/Berlin:20270315T090000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY\n"
      "EXDATE:20270412T090000\nRDATE:20270317T090000,20270421T090000,20270602T090000";
  const std::string moved_alone =
      "UID:a\nRECURRENCE-ID:20270405T090000\nDTSTART:20270409T090000\nDURATION:PT1H";
  // The first change is written in UTC, and moves its occurrence across a clock change.
  keeping_to(calendar_of({onward + ":20270322T080000Z\nDTSTART:20270330T120000Z\nDURATION:PT2H",
                          mondays, moved_alone,
                          onward + ":20270510T090000\nDTSTART:20270510T080000\nDURATION:PT30M",
                          onward + ":20270517T090000\nSTATUS:CANCELLED",
                          "UID:a\nSEQUENCE:1\nRECURRENCE-ID:20270517T090000\nSTATUS:CANCELLED",
                          onward + ":20270531T090000\nSTATUS:CANCELLED"}))
      .expect({"+2027-03-15T09:00", "+2027-03-17T09:00", "-2027-03-22T09:00", "-2027-03-29T09:00",
               "+2027-03-30T14:00", "-2027-04-06T13:59", "+2027-04-06T14:00", "+2027-04-06T15:59",
               "-2027-04-06T16:00", "+2027-04-09T09:00", "-2027-04-13T14:00", "-2027-04-20T14:00",
               "-2027-04-21T09:00", "+2027-04-29T15:00", "+2027-05-11T14:00", "-2027-05-17T08:00",
               "-2027-05-18T14:00", "+2027-05-24T08:00", "-2027-05-24T08:30", "-2027-05-31T08:00",
               "-2027-06-02T08:00", "-2027-06-07T08:00", "-2027-06-07T09:00"});
  keeping_to(calendar_of({"UID:a\nDTSTART:20270104\nRRULE:FREQ=WEEKLY;COUNT=3",
                          onward + ";VALUE=DATE:20270111\nDTSTART:20270108\nDTEND:20270110"}))
      .expect({"+2027-01-04T12:00", "+2027-01-09T12:00", "-2027-01-11T12:00", "+2027-01-15T00:00",
               "+2027-01-16T23:59", "-2027-01-18T12:00", "-2027-01-22T12:00"});
}

TEST(Calendar, PassesOverWhatChangesNothingInARule) {
  for (const std::string rule : {"FREQ=DAILY;X-EVOLUTION-ENDDATE=20270105T000000Z;COUNT=2",
                                 "RSCALE=GREGORIAN;FREQ=DAILY;COUNT=2;SKIP=OMIT"}) {
    expect_event("DTSTART:20270104\nRRULE:" + rule, {"+2027-01-05T12:00", "-2027-01-06T12:00"});
  }
  expect_event("DTSTART:20270104\nRRULE:", {"+2027-01-04T12:00", "-2027-01-05T12:00"});
}

TEST(Calendar, IncludesTheLastOccurrenceHoweverUntilIsWritten) {
  for (const std::string until :
       {"20270106", "20270106T090000", "20270106T080000Z", "20270106T235959Z"}) {
    for (const std::string start : {"DTSTART:20270104", "DTSTART:20270104T090000\nDURATION:PT1H"}) {
      expect_event(fmt::format("{}\nrrule:freq=daily;until={};", start, until),
                   {"+2027-01-06T09:00", "-2027-01-07T09:00"});
    }
  }
}

TEST(Calendar, RepeatsWithoutEndInAnyYear) {
  expect_event("DTSTART;TZID=Europe/Berlin:19700105T090000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY",
               {"+2027-01-04T09:00", "+2038-07-05T09:00", "-2038-07-06T09:00", "+2827-01-04T09:00",
                "+9227-07-05T09:59", "-9227-07-05T10:00"});
}

TEST(Calendar, BoundsRulesThatNeverMatchOrComeEverySecond) {
  for (const std::string rule : {"YEARLY", "MINUTELY", "YEARLY;COUNT=5"}) {
    expect_event(
        "DTSTART:20270104T090000\nDURATION:PT1H\nRRULE:FREQ=" + rule + ";BYMONTH=2;BYMONTHDAY=30",
        {"+2027-01-04T09:00", "-2027-03-02T09:00", "-2500-02-28T09:00"});
  }
  for (const std::string end : {"COUNT=10", "UNTIL=20270104T080009Z"}) {
    expect_event("DTSTART:20270104T090000\nDURATION:PT1S\nRRULE:FREQ=SECONDLY;" + end,
                 {"+2027-01-04T09:00:09", "-2027-01-04T09:00:10"});
  }
}

TEST(Calendar, TakesTenThousandEvents) {
  std::vector<std::string> events;
  for (int year = 2000; year < 7000; ++year) {
    events.push_back(fmt::format("DTSTART:{}0601", year));
    events.push_back(fmt::format("DTSTART:{}0101T090000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY", year));
  }
  keeping_to(calendar_of(events))
      .expect({"+6999-06-01T12:00", "+7000-01-01T09:00", "-7000-06-01T12:00"});
}

}  // namespace
}  // namespace belfry::test
