"""The experiment recipes, shipped as `onmt_studentforce.recipes`."""
