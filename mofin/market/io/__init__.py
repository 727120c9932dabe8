"""From files and DataFrames, in any usual layout, to clean tables of dates by tickers."""
