from typing import Any

import click


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--unattended", is_flag=True, help="Nobody answers prompts: approvals.unattended_mode decides.")
@click.option("--cron", is_flag=True, help="A scheduled job: approvals.cron_mode decides.")
@click.option("--single-query", is_flag=True, help="A one-shot run: approvals.single_query_mode decides.")
@click.option("--yolo", is_flag=True, help="Skip prompts. Hardline rules, the write guard and checkpoints stay on.")
@click.option("--mode", type=click.Choice(["smart", "manual", "off"]), help="Use this in place of approvals.mode.")
@click.option("--no-gate", is_flag=True, help="Do without the kernel gate, as sudo needs. Shell hooks stay on.")
@click.option("--backend", metavar="NAME", help="Where CMD runs: local, sandbox, ssh, docker, singularity, custom...")
@click.option("--no-network", is_flag=True, help="Switch the network off, in a sandbox or a container.")
@click.option("--redact-output", is_flag=True, help="Mask secrets in what the command prints.")
@click.argument("argv", nargs=-1, type=click.UNPROCESSED, metavar="[-- CMD...]")
def command(no_gate: bool, no_network: bool, **options: Any) -> None:
    """Run an agent, or any command, under guard.

    CMD is $SHELL by default. The exit status is CMD's own; 125 means that wrap itself failed.
    """
    from shellguard.wrap import front
    from shellguard.wrap.plan import Plan

    chosen = [name for name in ("unattended", "cron", "single_query") if options.pop(name)]
    if len(chosen) > 1:
        raise click.UsageError("choose one of --unattended, --cron and --single-query")
    options["attendance"] = chosen[0] if chosen else "attended"
    front.run(Plan(gate=not no_gate, network=not no_network, **options))
