"""Finds how many calls a provider takes at once, from which of them it refuses."""

FIRST_LIMIT = 32
HIGHEST_LIMIT = 1_000

# A round is as many answers as the limit. A refused probe doubles the rounds before the next, up to this.
_MOST_ROUNDS_BETWEEN_PROBES = 16
# Some providers scatter refusals whatever the load. Those count only if they come round after round.
_ROUNDS_OF_REFUSALS = 3


class Capacity:
    """Grows with every answer until the first refusal, and from then on probes one call higher at a time."""

    def __init__(self, stated: int | None) -> None:
        self.stated = stated
        self.limit = stated or FIRST_LIMIT
        self.ramping = True
        self._ceiling = stated or HIGHEST_LIMIT
        self._probing = False
        self._rounds_to_probe = 1
        self._since_change = self._since_refusal = 0  # answers
        self._streak = 0

    def start_at(self, limit: int) -> None:
        """Takes a batch's stated concurrency on trust, unless the provider has already objected."""
        if self.ramping:
            self._ceiling = self.stated or max(self._ceiling, limit)
            self.limit = min(self._ceiling, max(self.limit, limit))

    def answered(self, *, wanted_more: bool) -> None:
        self._since_refusal += 1
        self._since_change += 1
        if self._probing and self._since_change > 2 * self.limit:
            self._probing, self._rounds_to_probe = False, 1
        due = self.ramping or (not self._probing and self._since_change >= self._rounds_to_probe * self.limit)
        if wanted_more and due and self.limit < self._ceiling:
            self.limit += 1
            self._probing, self._since_change = not self.ramping, 0

    def refused(self) -> None:
        self._streak = self._streak + 1 if self._since_refusal <= 1.5 * self.limit else 1
        in_a_cluster = self._since_refusal < self.limit / 4
        if self._probing:
            self._rounds_to_probe = min(2 * self._rounds_to_probe, _MOST_ROUNDS_BETWEEN_PROBES)
        if self.ramping or self._probing or in_a_cluster or self._streak >= _ROUNDS_OF_REFUSALS:
            self.limit = max(1, self.limit - 1)
            self._since_change = self._streak = 0
        self.ramping = self._probing = False
        self._since_refusal = 0
