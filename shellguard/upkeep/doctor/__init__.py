"""Proving that the guard works, by sending harmless probes through every path that it guards."""

import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from shellguard import config, places
from shellguard.approvals.origin import inside_agent
from shellguard.disk.project import project_root
from shellguard.errors import ConfigError, ShellguardError
from shellguard.gate.gate import unavailable
from shellguard.upkeep.doctor import agents, audit, shells, store, wrapping
from shellguard.upkeep.doctor.result import Result

Check = Callable[[], Iterable[Result]]


def examine(cwd: str, timeout: float) -> list[Result]:
    if inside_agent():
        raise ShellguardError(
            "doctor tests the person's own shells, so run it outside `shellguard wrap`; "
            "`shellguard status` shows what guards this one"
        )
    project = project_root(cwd)
    try:
        config.load(places.profile(), project)
        settings = config.load(places.profile())  # a project's file could hide what the user's loosens
    except ConfigError:  # the audit names it
        settings = None
    no_gate = unavailable()  # it forks, so it comes before any thread
    with tempfile.TemporaryDirectory(prefix="shellguard-doctor-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        checks: dict[str, Check] = {
            "bash": partial(shells.check, "bash", scratch, timeout),
            "zsh": partial(shells.check, "zsh", scratch, timeout),
            "wrap": partial(wrapping.check_hooks, scratch, timeout),
            "gate": partial(wrapping.check_gate, scratch, timeout, no_gate),
            "backend": partial(wrapping.check_backend, scratch, timeout, settings, no_gate),
            "agents": agents.check,
            "checkpoints": partial(store.check_restore, scratch),
            "store": store.check_store,
            "config": partial(audit.check_config, settings, project),
            "permissions": audit.check_permissions,
            "environment": audit.check_environment,
        }
        if settings is None:  # every line would put an ask to the user
            for path in ("bash", "zsh", "agents"):
                checks[path] = partial(list, [Result(path, "note", "not tried until the config is mended")])
        with ThreadPoolExecutor(len(checks)) as pool:
            return [result for results in pool.map(_run, checks, checks.values()) for result in results]


def _run(name: str, check: Check) -> list[Result]:
    try:
        return list(check())
    except (ShellguardError, OSError) as error:
        return [Result(name, "failure", str(error))]
    except Exception as error:  # a broken library, say: the other checks still count
        return [Result(name, "failure", f"the check itself failed: {error!r}")]


def mend(results: list[Result]) -> list[str]:
    """Apply the fixes that are on offer, and say what each did."""
    done = []
    for fix in (result.fix for result in results if result.fix):
        try:
            done.append(fix())
        except (ShellguardError, OSError) as error:
            done.append(f"not mended: {error}")
    return list(dict.fromkeys(filter(None, done)))
