"""The networks, their losses and their search. Nothing here imports OpenNMT-py.

In shapes, B counts examples, R rows (hypotheses or action sequences), S source positions,
T steps, N packed steps (see `packing`), H hidden units, A actions and K parts of the counter.
"""
