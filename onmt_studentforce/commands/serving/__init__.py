"""Rounds on a sheet that people answer cell by cell, while a model learns behind them."""
