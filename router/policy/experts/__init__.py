"""The experts that EXP3 chooses among. The predictor recommends a model; the other four score the tiers."""

# Expert → the finished attempts that it needs to join the pool.
JOINS_AFTER = {"rule": 0, "ucb": 0, "linucb": 50, "knn": 30, "predictor": 0}
EXPERTS = tuple(JOINS_AFTER)
PREDICTOR = EXPERTS.index("predictor")
