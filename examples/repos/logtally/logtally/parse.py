from datetime import datetime, timedelta, timezone
from typing import NamedTuple


class Request(NamedTuple):
    time: datetime
    path: str
    millis: int


def parse_zone(text):
    """A zone such as +0100."""
    return timezone(timedelta(hours=int(text[:3]), minutes=int(text[3:])))


def parse_line(line):
    stamp, zone, path, millis = line.split()
    time = datetime.fromisoformat(stamp).replace(tzinfo=parse_zone(zone))
    return Request(time, path, int(millis))
