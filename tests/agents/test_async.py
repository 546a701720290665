"""Checks wait together, take no thread of the loop's, and stop when cancelled."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent

from benchmarks.capable import Capable, claim
from langgraph_reflect import (
    ReflectMiddleware,
    acheck,
    create_cimr,
    create_mira,
    create_mirror,
    create_reflect,
)
from langgraph_reflect.testing import ScriptedModel
from tests.support.agents import question
from tests.support.fakes import scene

GRAPHS = {
    **{
        f.__name__: lambda m, f=f: f(m).compile()
        for f in (create_reflect, create_mirror, create_mira, create_cimr)
    },
    "agent": lambda model: create_agent(model, middleware=[ReflectMiddleware()]),
}
ASKED = "There is no dog. Is there a dog?"


class Refusing(ThreadPoolExecutor):
    def submit(self, work, *arguments):
        # LangChain wraps every middleware for LangSmith, which keeps its books there.
        assert re.search("_setup_run|_container_end", repr(work)), (
            f"{work} took a thread of the loop's"
        )
        return super().submit(work, *arguments)


def awaiting(before):
    """A model with async code of its own, which awaits `before(number)` in each call."""
    capable = Capable(
        {"dog": "yes"}, [claim("No", "Is there a dog?", kind="presence")], "No.", other="Yes."
    )

    class Awaiting(ScriptedModel):
        async def _agenerate(self, messages, *_, **__):
            reply = self._generate(messages)
            await before(len(self.calls))
            return reply

    return Awaiting(capable.reply)


@pytest.mark.parametrize("name", GRAPHS)
async def test_48_checks_wait_for_each_call_together(name):
    asyncio.get_running_loop().set_default_executor(Refusing())
    everyone = asyncio.Barrier(48)
    graph = GRAPHS[name](model := awaiting(lambda _: everyone.wait()))
    async with asyncio.timeout(120):
        outputs = await asyncio.gather(
            *(graph.ainvoke(question(ASKED, scene((40, 30)))) for _ in range(48))
        )
    assert "error" not in {each["reflection"]["status"] for each in outputs}
    assert len(model.calls) >= 48 * 2


async def test_a_model_with_no_async_code_takes_no_thread_of_the_loops_either():
    asyncio.get_running_loop().set_default_executor(Refusing())
    everyone = threading.Barrier(12, timeout=60)
    capable = Capable(
        {"total": "1"}, fields=lambda m: (everyone.wait(), Capable.fields(capable, m))[1]
    )
    reports = await asyncio.gather(
        *(acheck(scene(), {"total": 1}, model=capable.model) for _ in range(12))
    )
    assert {each["status"] for each in reports} == {"confirmed"}


@pytest.mark.parametrize("name", GRAPHS)
async def test_cancelling_ends_the_call_that_is_under_way_and_no_other_begins(name):
    hanging, cancelled = asyncio.Event(), asyncio.Event()

    async def before(number):
        if number == 2:
            hanging.set()
            try:
                await asyncio.sleep(60)
            finally:
                cancelled.set()

    task = asyncio.create_task(GRAPHS[name](model := awaiting(before)).ainvoke(question(ASKED)))
    await hanging.wait()
    task.cancel()
    await asyncio.wait_for(cancelled.wait(), 20)
    await asyncio.sleep(0.3)
    assert (task.cancelled(), len(model.calls)) == (True, 2)


async def test_after_a_blocking_call_that_was_cancelled_no_other_begins():
    began, release = threading.Event(), threading.Event()
    model = ScriptedModel(lambda _: (began.set(), release.wait(60), "no")[2])
    task = asyncio.create_task(
        acheck(scene(), "No.", question="Is there a dog?", model=model, critic="small")
    )
    await asyncio.to_thread(began.wait)
    task.cancel()
    await asyncio.wait([task])
    release.set()
    await asyncio.sleep(0.5)
    assert len(model.calls) == 1
