"""The stateful side of routing: what was decided, how it went, and the learner folded from that."""
