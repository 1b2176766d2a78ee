"""Programs that join their input and output to a raw connection."""

import re

from shellguard.effects.model import Command, Fetch, Opaque, Risk, Stream, Walk
from shellguard.effects.programs._files import arguments
from shellguard.effects.programs._transfer import upload
from shellguard.effects.registry import reads


@reads("nc", "ncat", "netcat", "telnet")
def netcat(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, "-e -c -i -I -O -p -q -s -T -w -W -x -X --exec --sh-exec --proxy --wait")
    if options.has("-e", "-c", "--exec", "--sh-exec") and command.program != "telnet":
        walk.emit(Risk(command, "network.remote_shell"))
    if options.has("-U", "--unixsock"):
        return Stream()
    if options.has("-l", "--listen"):
        upload(command, walk, "tcp://any-caller", [command.stdin])
        return Stream(urls=("tcp://any-caller",))
    return _connect(command, walk, options.operands[0], command.stdin) if options.operands else None


@reads("socat")
def socat(command: Command, walk: Walk) -> Stream | None:
    ends = {kind.lower(): rest for kind, _, rest in (word.partition(":") for word in command.argv[1:])}
    network = next((kind for kind in ends if kind.startswith(("tcp", "udp", "ssl", "openssl"))), None)
    if ends.keys() & {"exec", "system", "shell"} and network:
        walk.emit(Risk(command, "network.remote_shell"))
    file = next((ends[kind] for kind in ("file", "open", "gopen", "create") if kind in ends), None)
    if file or not network:
        walk.emit(Opaque(command))
    if not network or "listen" in network:
        return None
    sent = walk.content(file.partition(",")[0], command) if file else command.stdin
    return _connect(command, walk, re.sub(r":\w+(,.*)?$", "", ends[network]), sent)


@reads("nsupdate")
def nsupdate(command: Command, walk: Walk) -> None:
    files = arguments(command, "-k -y -p -t -u -r").operands or ["-"]
    if re.search(r"(?im)^[ \t]*(update +)?del(ete)? ", walk.content(files[0], command).text or ""):
        walk.emit(Risk(command, "network.dns_delete"))


def _connect(command: Command, walk: Walk, host: str, sent: Stream | None) -> Stream:
    url = f"tcp://[{host}]" if ":" in host and "[" not in host else f"tcp://{host}"
    walk.emit(Fetch(command, url))
    upload(command, walk, url, [sent])
    return Stream(urls=(url,))
