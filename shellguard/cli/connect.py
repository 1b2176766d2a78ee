import click

from shellguard import agents


@click.command()
@click.argument("agent", type=click.Choice(agents.NAMES), required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the state of the hooks as JSON.")
def command(agent: str | None, as_json: bool) -> None:
    """Guard an agent through its own hooks.

    This is for an agent that lives in an editor, or runs where `shellguard wrap` has no kernel gate. It adds hooks for
    the shell and file tools to the agent's settings, and tries them. With no agent, it checks those that are connected.
    The exit status is 1 if a hook does not work or is switched off.
    """
    import json

    from shellguard.agents import connect, probe
    from shellguard.disk.paths import shorten
    from shellguard.text import visible

    changed = connect.connect(agent) if agent else []
    problems = {name: probe.problems(name) for name in ([agent] if agent else connect.connected())}
    lines = [f"Changed {shorten(str(path), '/')}" for path in changed]
    for name, found in problems.items():
        adapter = agents.adapter(name)
        if found:
            lines += [f"{adapter.title} has the hook, but:", *(f"  {problem}" for problem in found)]
        else:
            lines.append(f"{adapter.title} is {'already ' if agent and not changed else ''}connected.")
        if changed:
            lines += filter(None, (adapter.advice, f"Restart {adapter.title} if it is running."))
    if not problems:
        lines.append(f"No agent is connected. Choose from: {', '.join(agents.NAMES)}")
    state = {"changed": list(map(str, changed)), "problems": problems}
    click.echo(json.dumps(state) if as_json else visible("\n".join(lines)))
    if any(problems.values()):
        raise SystemExit(1)
