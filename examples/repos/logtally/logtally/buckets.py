from collections import Counter
from datetime import UTC

from logtally.parse import parse_line


def hour_of(request):
    moment = request.time.astimezone(UTC)
    return moment.strftime("%H:00")


def hourly_counts(lines):
    """Requests in each hour, in UTC."""
    return dict(Counter(hour_of(parse_line(line)) for line in lines))
