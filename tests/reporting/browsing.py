"""What a reader does with a frontier's page."""

import pandas as pd

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


def overview_traces(page):
    return page.locator(".overview .chart").evaluate("chart => chart.data")


def centre_of_mark(page, mark):
    """Where plotly drew a mark of the front's own trace, counted among those that are shown."""
    shown = [trace for trace in overview_traces(page) if trace.get("visible", True) is True]
    own = max(place for place, trace in enumerate(shown) if trace.get("customdata"))
    point = page.locator(".overview .scatterlayer .trace").nth(own).locator(".point").nth(mark)
    point.scroll_into_view_if_needed()
    return point.evaluate(
        "mark => { const b = mark.getBoundingClientRect();"
        " return [b.x + b.width / 2, b.y + b.height / 2] }"
    )


def rows_in_chart(page):
    own = [trace for trace in overview_traces(page) if trace.get("customdata")][-1]
    return sorted(
        {row for row, y in zip(own["customdata"], own["y"], strict=True) if y is not None}
    )


def rows_in_table(page):
    return list(map(int, page.locator(".points tbody td:first-child").all_text_contents()))


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return pd.read_csv(download.value.path())
