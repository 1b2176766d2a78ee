"""Programs that write keys, and the ciphers that come with them."""

import os

from shellguard.effects.model import Action, Command, Stream, Walk
from shellguard.effects.programs._files import arguments, change, content_of
from shellguard.effects.programs.writers import store
from shellguard.effects.registry import reads


@reads("ssh-keygen")
def ssh_keygen(command: Command, walk: Walk) -> None:
    valued = "-a -b -C -D -E -F -f -I -M -m -N -n -O -P -R -r -s -t -V -w -Y -Z -z"
    options = arguments(command, valued, dry="-l -y -e -i -B -F -L -Q -r -D -Y -s -M -A -?")
    if not options.given and command.argv[1:]:
        return
    folder = os.path.expanduser("~/.ssh")
    if options.has("-R", "-H"):
        file = options.value("-f") or f"{folder}/known_hosts"
        change(command, walk, Action.EDIT, [file])
        return
    key = options.value("-f") or f"{folder}/id_{(options.value('-t') or 'ed25519').replace('-', '_')}"
    change(command, walk, Action.EDIT if options.has("-p", "-c") else Action.REPLACE, [key, key + ".pub"])


@reads("openssl")
def openssl(command: Command, walk: Walk) -> Stream | None:
    values = dict(zip(command.argv, command.argv[1:], strict=False))
    content = content_of(command, walk, [values.get("-in", "")]) or command.stdin or Stream()
    content = Stream(files=content.files, urls=content.urls, decoded=content.decoded or "-d" in command.argv)
    for option in ("-out", "-keyout"):
        if values.get(option, "-") != "-":
            store(command, walk, values[option], content)
    return Stream(text="") if values.get("-out", "-") != "-" else content
