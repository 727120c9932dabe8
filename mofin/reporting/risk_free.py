"""The risk-free rate, as every result states it."""

_HEADING = "Risk-free rate"


def risk_free_fact(rate: float, source: str = "") -> dict[str, str]:
    """Return the line of a result's facts that states its risk-free rate, by heading.

    Args:
        rate: The annual rate, or its mean if it varied.
        source: A few words on where it came from, if the user did not give it.
    """
    if not source and rate == 0:
        source = "assumed"
    return {_HEADING: f"{rate:z.2%} ({source})" if source else f"{rate:z.2%}"}
