"""The pinned data sources, shipped as `onmt_studentforce.data_prep`."""
