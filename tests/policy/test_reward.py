import pytest

from router.policy.reward import RewardWeights, correction, reward
from tests.policy.world import DOWN, UP

WEIGHTS = RewardWeights()


@pytest.mark.parametrize(
    ("tool_failures", "retries", "cost_cny", "seconds", "expected"),
    [
        (0, 0, 0, 30, 1.0),
        (1, 0, 0, 0, 0.8),
        (9, 0, 0, 0, 0.4),
        (0, 9, 0, 0, 0.6),
        (0, 0, 0.01, 0, 0.8),
        (0, 0, 5, 0, 0.5),
        (0, 0, 0, 31, 0.9),
        (0, 0, 0, 91, 0.7),
        (9, 9, 5, 91, -0.8),
    ],
)
def test_each_penalty_has_its_cap_and_the_sum_is_not_clamped(
    tool_failures, retries, cost_cny, seconds, expected
):
    earned = reward(True, tool_failures, retries, cost_cny, seconds, WEIGHTS)
    assert earned.value == pytest.approx(expected)
    assert sum(amount for _, amount in earned.terms) == pytest.approx(expected)


def test_an_error_earns_nothing_whatever_it_cost():
    assert reward(False, 2, 2, 5, 100, WEIGHTS).value == 0


def test_a_correction_replaces_the_earlier_verdict():
    steps = [(None, UP), (UP, UP), (UP, DOWN), (DOWN, None)]
    assert [correction(*step, WEIGHTS) for step in steps] == pytest.approx([0.1, 0, -0.6, 0.5])
