import msgspec
import pytest

from router.policy.choice import Context
from router.policy.events import Reset
from router.policy.learner import Learner
from tests.policy.world import DOWN, UP, World, poems, sums

PROBE = poems(10) + sums(10)


def lived(tasks=330):
    world = World()
    world.live(
        poems(tasks // 2) + sums(tasks // 2), lambda model, text: 0.8 if model == "big" else 0.6, wave=15
    )
    return world


def views(world, learner=None):
    other = World()
    other.learner = learner or world.learner
    return other.plan(PROBE, frontier=True), other.learner.belief().summary()


@pytest.mark.parametrize("cut", [0, 1, 7, 200, 659])
def test_a_restart_at_any_point_gives_the_same_state(cut):
    world, restarted = lived(), Learner()
    for event in world.events[:cut]:
        restarted.apply(event)
    restarted = Learner.from_bytes(restarted.to_bytes())
    for event in world.events[cut:]:
        restarted.apply(event)
    assert restarted.to_bytes() == world.learner.to_bytes()
    assert views(world, restarted) == views(world)


def test_a_verdict_that_is_changed_or_withdrawn_much_later_leaves_no_trace():
    world = lived(60)
    old = world.finish(world.plan(poems(1)).choices[0])
    history = len(world.events)
    world.rate(old, UP)
    world.live(poems(200), lambda model, text: 0.7)

    def as_if(verdict):
        other = World()
        for event in world.events[:history]:
            other.apply(event)
        if verdict:
            other.rate(old, verdict)
        for event in world.events[history + 1 : history + 401]:
            other.apply(event)
        return views(other)

    rated_up = views(world)
    world.rate(old, DOWN, before=UP)
    assert views(world) == as_if(DOWN) != rated_up
    world.rate(old, None, before=DOWN)
    assert views(world) == as_if(None)


def test_every_rating_counts_at_once():
    world = lived()
    for choice in world.plan(poems(3, pinned="big")).choices:
        finished, before = world.finish(choice), world.chance("big")
        world.rate(finished, UP)
        assert world.chance("big") > before


def test_a_belief_does_not_move_when_the_learner_does():
    world = lived(60)
    frozen = World()
    frozen.given = lambda given=world.given(), **overrides: given | overrides  # noqa: B008
    before = frozen.plan(PROBE)
    world.live(poems(100), lambda model, text: 0.1)
    assert frozen.plan(PROBE) == before != world.plan(PROBE)


def test_a_reset_forgets_everything():
    world = lived(60)
    world.apply(Reset())
    assert views(world) == views(World())


def test_one_sided_feedback_survives_a_restart():
    world = World()
    world.teach({"small": 1.0, "big": 0.0})
    assert views(world, Learner.from_bytes(world.learner.to_bytes())) == views(world)
    assert world.chance("big") < 0.2 < 0.8 < world.chance("small")


def test_the_state_stops_growing():
    world = World()
    choices = world.plan(poems(100)).choices
    sizes = []
    for _ in range(2):
        for number in range(6_000):
            world.rate(world.finish(choices[number % 100]), UP)
        sizes.append(len(world.learner.to_bytes()))
    assert sizes[1] < 1.2 * sizes[0] < 1_600_000


def test_a_context_can_be_stored_and_holds_no_text():
    context = lived(60).plan(poems(1)).choices[0].context
    stored = msgspec.msgpack.encode(context)
    assert msgspec.msgpack.decode(stored, type=Context) == context
    assert b"poem" not in stored
    assert len(context.features) == 128
