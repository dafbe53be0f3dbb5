"""The web pages. Only this package imports Dash or plotly."""
