"""The words for figures that are not objectives. An objective's words are on its class."""

from mofin.objectives import ANNUAL, BARS, FRACTION, MONEY, NO_UNIT, RATIO, Wording

_OF_BACKTESTS = {
    "cagr": Wording(
        "Growth", ANNUAL, "The steady rate that compounds to the same end value (CAGR)"
    ),
    "calmar": Wording("Calmar ratio", RATIO, "Yearly growth over the largest drawdown"),
    "probabilistic_sharpe": Wording(
        "Probabilistic Sharpe",
        FRACTION,
        "The confidence that the true Sharpe ratio is above zero; 95% is the usual standard",
    ),
    "deflated_sharpe": Wording(
        "Deflated Sharpe",
        FRACTION,
        "The confidence that the Sharpe ratio is more than the luckiest of all that were tried "
        "would show; 95% is the usual standard",
    ),
    "gross_exposure": Wording(
        "Gross exposure", FRACTION, "Long and short positions added up, as a share of equity"
    ),
    "net_exposure": Wording(
        "Net exposure", FRACTION, "Long positions less short ones, as a share of equity"
    ),
    "commission": Wording("Commission", MONEY, "What the broker was paid for trades"),
    "slippage": Wording(
        "Slippage", MONEY, "What was lost by trading at worse than the quoted price"
    ),
    "impact": Wording("Market impact", MONEY, "What was lost because large orders move the price"),
    "short_fee": Wording("Short fees", MONEY, "What was paid to borrow the shares that were short"),
    "financing": Wording("Financing", MONEY, "The interest paid on borrowed cash"),
    "interest": Wording("Interest earned", MONEY, "The interest that idle cash earned"),
    "active_return": Wording("Active return", ANNUAL, "The mean return less the benchmark's"),
    "information_ratio": Wording("Information ratio", RATIO, "Active return over tracking error"),
    "beta": Wording("Beta", RATIO, "How far it moves, on average, when the benchmark moves by 1"),
    "alpha": Wording("Alpha", ANNUAL, "The return that its beta to the benchmark does not explain"),
    "active_share": Wording(
        "Active share", FRACTION, "The share of the portfolio that differs from the benchmark's"
    ),
}
_OF_PORTFOLIOS = {
    "assets": Wording("Assets held", NO_UNIT, "How many assets have a weight of 0.01% or more"),
    "largest_weight": Wording(
        "Largest weight", FRACTION, "The weight of the largest long position"
    ),
    "later_turnover": Wording(
        "Later turnover", FRACTION, "The turnover that is planned after the first trade"
    ),
    "margin_use": Wording("Margin used", FRACTION, "The share of equity that margin rules tie up"),
    "holding": Wording("Average holdings", NO_UNIT, "The largest weights, averaged over the run"),
    "skill": Wording(
        "Forecast skill", FRACTION, 'The fall in squared error from forecasting "no change"'
    ),
}
_OF_BASKETS = {
    "legs": Wording("Legs", NO_UNIT, "How many assets the basket holds"),
    "net": Wording("Net exposure", FRACTION, "The long legs less the short ones"),
    "holdout_adf": Wording(
        "Holdout ADF statistic",
        NO_UNIT,
        "The test of mean reversion, on later prices than chose the basket; lower is stronger",
    ),
    "p_value": Wording("p-value", NO_UNIT, "How often luck alone would give so strong a result"),
    "q_value": Wording(
        "q-value",
        NO_UNIT,
        "The share of false finds to expect if this and every stronger result are accepted",
    ),
    "search_p_value": Wording(
        "Search p-value",
        NO_UNIT,
        "How often the same search finds as good a basket in prices that have no real one",
    ),
    "significant": Wording(
        "Significant", NO_UNIT, "Whether it passes its test, allowing for how many were tested"
    ),
    "hedge_ratio": Wording(
        "Hedge ratio", NO_UNIT, "How much of the second asset is sold for each 1 of the first"
    ),
    "bars_held": Wording("Time held", BARS, "How long the position was open"),
}
_OF_SEARCHES = {
    "trial": Wording("Trial", NO_UNIT, "The number of the trial that ran these settings"),
    "on_front": Wording("On the front", NO_UNIT, "Whether no other trial beats it on every score"),
    "meets_worst": Wording("Meets the limits", NO_UNIT, "Whether every score is an acceptable one"),
    "seed": Wording("Seed", NO_UNIT, "The random seed that it was trained from"),
    "training": Wording("Training", NO_UNIT, "The number of the training that it came from"),
}
# By their names in `mofin.optimize`, under which fronts keep them.
_WELL_KNOWN_PORTFOLIOS = {
    "max_sharpe": Wording("Best Sharpe ratio", NO_UNIT, "The most excess return for its risk"),
    "min_volatility": Wording("Least volatility", NO_UNIT, "The portfolio that swings least"),
    "risk_parity": Wording("Risk parity", NO_UNIT, "Each asset adds the same share of the risk"),
    "hrp": Wording(
        "Hierarchical risk parity", NO_UNIT, "Risk is split among clusters of similar assets"
    ),
    "max_diversification": Wording(
        "Most diversified", NO_UNIT, "The least volatility beside that of its assets one by one"
    ),
}
GLOSSARY = _OF_BACKTESTS | _OF_PORTFOLIOS | _WELL_KNOWN_PORTFOLIOS | _OF_BASKETS | _OF_SEARCHES
