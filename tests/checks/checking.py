from dispatch.checks.run import run_checks
from dispatch.checks.spec import CheckSpec


async def no_judge(messages):
    raise AssertionError("The judge was asked.")


async def check(answer, type, value, **settings):
    spec = CheckSpec(type=type, value=value, **settings)
    return await run_checks([spec], answer, question="The question.", judge=no_judge)
