"""The page of a table, as `publish` writes it and as `serve` lets people edit it."""
