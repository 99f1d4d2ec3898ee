"""Plans the turns that arrive in one pass of the event loop together, which costs each a fraction."""

import asyncio
from dataclasses import replace

from router.learning.routing import Router
from router.policy.choice import Choice
from router.policy.demand import Demand, RouteOptions
from router.policy.route import is_learned

_Asked = tuple[list[Demand], "asyncio.Future[list[Choice]]"]


class Planner:
    def __init__(self) -> None:
        self._waiting: dict[tuple[int, RouteOptions], list[_Asked]] = {}

    async def plan(self, router: Router, demands: list[Demand], options: RouteOptions) -> list[Choice]:
        # The rules pick for each task alone. The flywheel's pick would depend on a turn's neighbours.
        if is_learned(options, router.catalog.preferences.mode):
            return router.plan(demands, options).choices
        loop = asyncio.get_running_loop()
        group = id(router), replace(options, seed=0)
        if group not in self._waiting:
            self._waiting[group] = []
            loop.call_soon(self._plan_together, group, router, options)
        planned: asyncio.Future[list[Choice]] = loop.create_future()
        self._waiting[group].append((demands, planned))
        return await planned

    def _plan_together(self, group: tuple[int, RouteOptions], router: Router, options: RouteOptions) -> None:
        asked = [each for each in self._waiting.pop(group) if not each[1].cancelled()]
        try:
            choices = iter(router.plan([each for demands, _ in asked for each in demands], options).choices)
        except Exception as error:
            for _, planned in asked:
                planned.set_exception(error)
        else:
            for demands, planned in asked:
                planned.set_result([next(choices) for _ in demands])
