def percentile(values, rank):
    """The smallest value that is at least as large as `rank` percent of the values."""
    ordered = sorted(values)
    return ordered[int(len(ordered) * rank / 100)]


def summary(requests):
    millis = [request.millis for request in requests]
    return {f"p{rank}": percentile(millis, rank) for rank in (50, 95)}
