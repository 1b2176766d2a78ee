"""crontab, which replaces every job with what it is given."""

from shellguard.effects.model import Command, Risk, Walk
from shellguard.effects.programs._files import arguments
from shellguard.effects.registry import reads


@reads("crontab")
def crontab(command: Command, walk: Walk) -> None:
    options = arguments(command, "-u", dry="-l -e -r -T -n -V")
    if options.operands or command.stdin and (options.has("-u") or len(command.argv) == 1):
        jobs = walk.content(options.operands[0] if options.operands else "-", command)
        if not any(each.program == "crontab" and "-l" in each.argv for each in jobs.producers):
            walk.emit(Risk(command, "system.crontab"))
