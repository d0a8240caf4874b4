"""Format numbers and lists for people, the same way in sentences, terminals and pages."""

import math
from collections.abc import Sequence

from judge.records.figures import Unit

# By how a run ended: what cut it off, as it completes "cut off by ...".
CUT_OFF_BY = {"limit": "a limit", "timeout": "a timeout", "error": "an error", "interrupted": "an interruption"}


def amount(value: float) -> str:
    """Format a number to two or three significant figures: 0.25, 4.2, 31, 4.1k, 410k, 1.2M."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.{1 if abs(value) < size * 9.95 else 0}f}{suffix}"
    if 1e-6 < abs(value) < 0.005:
        return f"{value:.{-math.floor(math.log10(abs(value)))}f}"
    return f"{value:.{2 if abs(value) < 0.995 else 1 if abs(value) < 9.95 else 0}f}" if value else "0"


def bare(value: float, unit: Unit, decimals: int = 0) -> str:
    """Format a value without its unit's symbol. A rate is in percent, to at least this many decimals."""
    if unit in ("rate", "ratio"):
        # Only none is 0% and only all is 100%.
        margin = round(100 * min(abs(value), abs(1 - abs(value))), 4)
        needed = math.floor(-math.log10(2 * margin)) + 1 if margin else 0
        text = f"{value * 100:z.{max(decimals, needed)}f}"
    elif unit == "usd" and 0 < abs(value) < 100:
        text = f"{value:.{min(6, max(2, 1 - math.floor(math.log10(abs(value)))))}f}"
    elif unit == "seconds" and abs(value) >= 999.5:
        text = f"{value:,.0f}"
    else:
        text = amount(value)
    return text.replace("-", "−")


def quantity(value: float | None, unit: Unit, decimals: int = 0) -> str:
    """Format a value with its unit: 54%, $0.56, 212s. An unknown value is `?`."""
    if value is None:
        return "?"
    form = {"rate": "{}%", "ratio": "{}%", "usd": "${}", "seconds": "{}s", "count": "{}", "factor": "{}×"}[unit]
    return ("−" if value < 0 else "") + form.format(bare(abs(value), unit, decimals))


def share(value: float | None) -> str:
    """Format a share, or a dash where there was nothing to take a share of."""
    return "–" if value is None else quantity(value, "rate")


def duration(seconds: float) -> str:
    """Format a length of time in the unit that suits it: 45 seconds, 12 minutes, 3.5 hours."""
    size, unit = (3600, "hours") if seconds >= 5400 else (60, "minutes") if seconds >= 90 else (1, "seconds")
    return f"{amount(seconds / size)} {unit}"


def signed(value: float, unit: Unit, decimals: int = 0) -> str:
    """Format a difference with its sign and without its unit's symbol: +13, −0.25."""
    return ("+" if value > 0 else "") + bare(value, unit, decimals)


def decimals_for(interval: tuple[float, float] | None) -> int:
    """Return how many decimals a rate needs: one if whole points would hide its interval, else none."""
    return int(interval is not None and interval[1] - interval[0] < 0.03)


def span(interval: tuple[float, float] | None, unit: Unit) -> str:
    """Format an interval, such as 41–67 or −3 to 8. No interval gives an empty string."""
    if interval is None:
        return ""
    return (" to " if interval[0] < 0 else "–").join(bare(end, unit, decimals_for(interval)) for end in interval)


def p_text(p_value: float) -> str:
    """Format a p-value: `p = 0.032` or `p < 0.001`."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def count_text(count: float) -> str:
    """Format a count, which may hold part of a thing: 1,200 or 4.5."""
    return f"{count:,}" if isinstance(count, int) else f"{count:,.1f}".removesuffix(".0")


def counted(count: float, noun: str) -> str:
    """Format a count with its noun, in the plural if needed: 1 run, 1,200 runs."""
    return f"{count_text(count)} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """Join names as in a sentence: a, b and c."""
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def marked_estimate(text: str, is_estimated: object) -> str:
    """Say in a sentence that a cost is estimated, if it is."""
    return f"an estimated {text}" if is_estimated else text


def at_least(text: str, is_lower_bound: object) -> str:
    """Say that a value is only a lower bound, if it is."""
    return f"at least {text}" if is_lower_bound else text


def coefficient(value: float | None) -> str:
    """Format an agreement coefficient such as kappa."""
    return "undefined" if value is None else f"{value:z.2f}".replace("-", "−")


def coefficient_range(interval: tuple[float, float] | None) -> str:
    """Format a coefficient's interval. No interval gives an empty string."""
    return " to ".join(map(coefficient, interval or ()))


def shortened(text: str, most: int) -> str:
    """Put the text on one line, cut to this many characters."""
    words = " ".join(text.split())
    return words if len(words) <= most else words[:most] + "…"


def first_few(names: Sequence[str], most: int, total: int | None = None) -> list[str]:
    """Return the first names, and then how many more there are."""
    more = (total or len(names)) - len(names[:most])
    return [*names[:most], f"and {more:,} more"] if more > 0 else list(names[:most])
