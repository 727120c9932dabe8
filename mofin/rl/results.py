"""An agent's backtest, whose page also shows how the agent learnt."""

from typing import Any, Self

import pandas as pd

from mofin.backtesting import METRIC_UNITS, Backtest
from mofin.market import period_label
from mofin.reporting import Block, Chart, Row, Table, series, style, table_of

IDLE_EXPOSURE = 0.01
_MEAN = "Mean reward a bar; higher is better."


class AgentBacktest(Backtest):
    """What `mofin.backtest` returns for an `Agent`."""

    @classmethod
    def of(
        cls,
        result: Backtest,
        history: pd.DataFrame,
        periods: dict[str, tuple[pd.Timestamp, pd.Timestamp]],
        trained: dict[str, Any],
    ) -> Self:
        """A plain backtest, with the agent's past added."""
        whole = cls.like(result)
        whole.records["history"], whole.metadata["method"] = history, trained["method"]
        del whole.facts["Fitted"]
        for name in ("training", "validation"):
            whole.facts[name.capitalize()] = period_label(pd.Index(periods[name]))
        whole.notes += calendar_cautions(
            trained["periods_per_year"], whole.metrics.periods_per_year
        )
        if (shown := trained.get("history_preference")) not in (None, trained["preference"]):
            shares = ", ".join(f"{share:.0%}" for share in shown)
            whole.notes.append(f"The learning curves are those of the preference {shares}.")
        whole.notes += trading_cautions(whole, trained["costs"], trained["delay"])
        return whole

    def own_blocks(self) -> list[Block]:
        history = self.records["history"]
        if history.empty:
            return []
        steps = history.index.tolist()
        best = steps[int(history["validation utility"].argmax())]

        def chart(title: str, columns: dict[str, str], caption: str) -> Chart:
            table = history[list(columns)].rename(columns=columns)
            figure = series.lines(table, [style.MAIN, style.HIGHLIGHT, *style.MANY])
            figure["layout"]["xaxis"] = style.axis("steps", range=[0, int(steps[-1])])
            kept = {
                "type": "line",
                "x0": best,
                "x1": best,
                "yref": "paper",
                "y0": 0,
                "y1": 1,
            }
            figure["layout"]["shapes"] = [
                kept | {"line": {"color": style.MUTED, "dash": "dot", "width": 1}}
            ]
            return Chart(title, figure, caption)

        def curve(name: str, caption: str) -> Chart:
            stretches = {f"{stretch} {name}": stretch for stretch in ("training", "validation")}
            return chart(f"Learning: {name}", stretches, caption)

        names = [x.removeprefix("training ") for x in history.columns if x.startswith("training ")]
        names.remove("utility")
        scale = "Its value on all of the bars." if self.metadata["method"] == "direct" else _MEAN
        charts = [
            curve(
                "utility", "The objectives, mixed by preference. The dotted line is the agent kept."
            ),
            *(curve(name, scale) for name in names),
        ]
        if "conflict" in history:
            charts += [
                chart(
                    "Balancer's weights",
                    {f"weight {x}": x for x in names},
                    "Each gradient's share of the update.",
                ),
                chart(
                    "Conflict between gradients",
                    {"conflict": "cosine"},
                    "The least cosine: −1 is opposite, 1 alike.",
                ),
            ]
        seeds = [seeds_table(self.records["seeds"])] if "seeds" in self.records else []
        return [*seeds, *(Row(charts[i : i + 2]) for i in range(0, len(charts), 2))]


def trading_cautions(result: Backtest, costs: dict[str, float], delay: int) -> list[str]:
    """What to know of a backtest of agents that were trained under these rules."""
    notes = []
    if (costs, delay) != (result.config.costs.get_params(), result.config.delay):
        notes.append("The agent was trained with other costs or another delay than these.")
    exposures = (result.accounts["long"] + result.accounts["short"]) / result.equity
    if (exposure := exposures.mean()) < IDLE_EXPOSURE:
        notes.append(f"Here the agent does next to nothing: it invests {exposure:.2%} on average.")
    elif (idle := (exposures < IDLE_EXPOSURE).mean()) > 0.1:
        notes.append(f"It was in cash on {idle:.0%} of the bars.")
    return notes


def calendar_cautions(trained: float, traded: float) -> list[str]:
    """What to know of an agent that meets another number of bars a year."""
    return ["The agent was trained on bars of another length than these."] * (
        abs(trained / traded - 1) > 0.5
    )


def delay_cautions(delay: int) -> list[str]:
    """What to know of the orders of an agent that was trained with this delay."""
    return [f"The agent was trained with a delay of {delay}, and these orders have 1."] * (
        delay != 1
    )


def seeds_table(seeds: pd.DataFrame) -> Table:
    """How each seed did."""
    caption = "The agent kept is the best on validation. The other columns are from the test bars."
    return table_of(seeds, "Seeds", METRIC_UNITS, caption)
