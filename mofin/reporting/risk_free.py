"""The risk-free rate, as every result states it."""

_HEADING = "Risk-free rate"


def with_risk_free_fact(facts: dict[str, str], rate: float) -> dict[str, str]:
    """Return some facts, with the risk-free rate after them unless they state it already.

    Args:
        facts: A result's, by heading.
        rate: The annual rate, or its mean if it varied.
    """
    return facts if _HEADING in facts else facts | risk_free_fact(rate)


def risk_free_fact(rate: float, source: str = "", *, is_given: bool = False) -> dict[str, str]:
    """Return the line of a result's facts that states its risk-free rate, by heading.

    Args:
        rate: The annual rate, or its mean if it varied.
        source: A few words on where it came from, if the user did not give it.
        is_given: Whether the user gave it. A rate of 0 is otherwise marked as assumed.
    """
    if not (source or is_given) and rate == 0:
        source = "assumed"
    return {_HEADING: f"{rate:z.2%} ({source})" if source else f"{rate:z.2%}"}
