"""Prints seeded random recurrence rules, and which of some times dateutil says they give.

dateutil searches until the year 9999 for a rule that never matches, so the times lie just before.
"""

import json
import random
import sys
from datetime import datetime, timedelta

from dateutil.rrule import rrulestr

DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
FIRST = datetime(9995, 12, 1, 9)
TIMES = [FIRST + timedelta(days=day, hours=hour) for day in range(500) for hour in (0, 6)]


def some(values: list[str] | list[int], most: int = 3) -> str:
    return ",".join(str(value) for value in random.sample(values, random.randint(1, most)))


def random_rule() -> str:
    frequency = random.choice(["HOURLY", "DAILY", "WEEKLY"] + ["MONTHLY", "YEARLY"] * 2)
    choices = {
        "INTERVAL": str(random.randint(2, 5)),
        "WKST": random.choice(DAYS),
        "BYMONTH": some(list(range(1, 13)), 6),
        "BYDAY": some(DAYS, 5),
        "BYHOUR": some([9, 12, 15]),
        "BYMINUTE": "0,30",
    }
    if frequency != "WEEKLY":  # dateutil counts positions in a first week from the start
        choices["BYMONTHDAY"] = some([1, 2, 13, 28, 29, 30, 31, -1, -2, -31], 5)
        choices["BYSETPOS"] = some([1, 2, 3, -1, -2])
    if frequency in ("MONTHLY", "YEARLY") and random.random() < 0.4:
        choices["BYDAY"] = some([f"{n}{day}" for n in (1, 2, 5, -1, -2) for day in DAYS])
    parts = {name: value for name, value in choices.items() if random.random() < 0.3}
    if frequency == "YEARLY" and random.random() < 0.3:
        parts["BYYEARDAY"] = some([1, 60, 200, 366, -1, -306, -366])
    elif frequency == "YEARLY" and random.random() < 0.4:
        parts.update(BYWEEKNO=some([1, 2, 20, 51, -1, -2]), BYDAY=some(DAYS, 5))
    return ";".join(f"{name}={value}" for name, value in {"FREQ": frequency, **parts}.items())


def occurrences(rule: str, start: datetime) -> list[datetime]:
    found = [start]
    try:
        for time in rrulestr(rule, dtstart=start):
            if time > TIMES[-1]:
                break
            if time > start:
                found.append(time)
    except ValueError:  # it ran past 9999, or saw that the rule can never match
        pass
    return found


def main() -> None:
    random.seed(1)
    cases = []
    for _ in range(int(sys.argv[1])):
        rule, start = random_rule(), random.choice(TIMES[:200])
        found = occurrences(rule, start)
        if len(found) > 3 and random.random() < 0.3:
            found = found[: random.randint(1, len(found) - 1)]
            rule += random.choice([f";COUNT={len(found)}", f";UNTIL={found[-1]:%Y%m%dT%H%M%S}"])
        given = set(found)
        event = f"DTSTART:{start:%Y%m%dT%H%M%S}\nDURATION:PT1S\nRRULE:{rule}"
        cases.append({"event": event, "met": [time in given for time in TIMES]})
    json.dump({"times": [time.isoformat() for time in TIMES], "cases": cases}, sys.stdout)


main()
