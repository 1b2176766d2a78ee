"""Sending the probe through the hook of each connected agent."""

from concurrent.futures import ThreadPoolExecutor

from shellguard.agents import adapter
from shellguard.agents.connect import connected
from shellguard.agents.probe import probe
from shellguard.upkeep.doctor.result import Result


def check() -> list[Result]:
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(_try, connected()))
    return results or [Result("agents", "note", "none is connected; `shellguard connect` guards one without `wrap`")]


def _try(name: str) -> Result:
    title = adapter(name).title
    if fault := probe(name):
        return Result(name, "failure", f"{title} is NOT guarded: {fault}", f"Mend that, or: shellguard connect {name}")
    return Result(name, "ok", f"the hook in {title}'s settings refused the probe, and let a harmless line through")
