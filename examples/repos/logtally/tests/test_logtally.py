from logtally.buckets import hourly_counts
from logtally.latency import percentile
from logtally.parse import parse_line


def test_parse_line():
    request = parse_line("2024-03-01T10:15:00 +0000 /home 12")
    assert (request.path, request.millis) == ("/home", 12)


def test_hours_are_in_utc():
    lines = ["2024-03-01T10:15:00 +0100 /home 12", "2024-03-01T04:40:00 -0500 /cart 30"]
    assert hourly_counts(lines) == {"09:00": 2}


def test_median():
    assert percentile([30, 10, 20], 50) == 20
