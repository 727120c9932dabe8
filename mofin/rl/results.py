"""An agent's backtest, whose page also shows how the agent learnt."""

from typing import Any, Self

import pandas as pd

from mofin.backtesting import Backtest
from mofin.backtesting.measures import UNITS
from mofin.market.calendar import period_label
from mofin.reporting import Block, Chart, Row, series, style
from mofin.reporting.numbers import table_of

IDLE_EXPOSURE = 0.01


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
        whole.records["history"] = history
        del whole.facts["Fitted"]
        for name in ("training", "validation"):
            whole.facts[name.capitalize()] = period_label(pd.Index(periods[name]))
        if any(trained[name] != whole.settings[name] for name in ("delay", "costs")):
            whole.notes.append(
                "The agent was trained with other costs or another delay than these."
            )
        if abs(trained["periods_per_year"] / whole.settings["periods_per_year"] - 1) > 0.5:
            whole.notes.append("The agent was trained on bars of another length than these.")
        exposure = ((whole.accounts["long"] + whole.accounts["short"]) / whole.equity).mean()
        if exposure < IDLE_EXPOSURE:
            whole.notes.append(
                f"On these bars the agent does next to nothing: it invests {exposure:.2%} on average."
            )
        return whole

    def own_blocks(self) -> list[Block]:
        history = self.records["history"]
        if history.empty:
            return []
        steps, best = history.index, history["validation utility"].idxmax()

        def chart(title: str, columns: dict[str, str], caption: str) -> Chart:
            table = history[list(columns)].rename(columns=columns)
            figure = series.lines(table, [style.MAIN, style.HIGHLIGHT, *style.MANY])
            figure["layout"]["xaxis"] = style.axis("steps", range=[0, int(steps[-1])])
            kept = {
                "type": "line",
                "x0": int(best),
                "x1": int(best),
                "yref": "paper",
                "y0": 0,
                "y1": 1,
            }  # type: ignore[call-overload]
            figure["layout"]["shapes"] = [
                kept | {"line": {"color": style.MUTED, "dash": "dot", "width": 1}}
            ]
            return Chart(title, figure, caption)

        def curve(name: str, caption: str) -> Chart:
            stretches = {f"{stretch} {name}": stretch for stretch in ("training", "validation")}
            return chart(f"Learning: {name}", stretches, caption)

        names = [
            column.removeprefix("weight ")
            for column in history.columns
            if column.startswith("weight ")
        ]
        charts = [
            curve(
                "utility",
                "The preference's mix of rewards over their ranges. The dotted line is the agent kept.",
            ),
            *(curve(name, "Mean reward a bar; higher is better.") for name in names),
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
        seeds = (
            [table_of(self.records["seeds"], "Seeds", UNITS, _SEEDS)]
            if "seeds" in self.records
            else []
        )
        return [*seeds, *(Row(charts[i : i + 2]) for i in range(0, len(charts), 2))]


_SEEDS = "The agent shown is the best on validation bars. The others' test results show how much is luck."
