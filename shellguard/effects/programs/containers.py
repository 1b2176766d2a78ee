"""Commands that run inside a container or a pod."""

import re
from dataclasses import replace

from shellguard.disk.paths import within
from shellguard.effects.model import Command, Effect, Fetch, FileChange, Opaque, Risk, Stream, Walk, known, stream_of
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._transfer import elsewhere, withheld
from shellguard.effects.registry import reads

_GLOBAL = (
    "-c -f -H -l -p --ansi --config --connection --context --env-file --file --host --log-level --namespace --parallel"
    " --profile --progress --project-directory --project-name --url"
)
_RUN = (
    "-a -c -e -h -l -m -p -u -v -w --add-host --annotation --attach --cap-add --cap-drop --cgroup-parent --cgroupns"
    " --cidfile --cpu-shares --cpus --cpuset-cpus --detach-keys --device --dns --dns-search --entrypoint --env"
    " --env-file --expose --gpus --group-add --health-cmd --health-interval --health-retries --health-timeout"
    " --hostname --index --ip --ipc --label --link --log-driver --log-opt --mac-address --memory --memory-swap --mount"
    " --name --net --network --network-alias --pid --pids-limit --platform --pod --publish --pull --restart --runtime"
    " --security-opt --shm-size --stop-signal --stop-timeout --sysctl --tmpfs --ulimit --user --userns --uts --volume"
    " --volumes-from --workdir"
)
_KUBECTL = "-c -f -n -s --as --cluster --container --context --kubeconfig --namespace --server --token --user"
_LEAVES_FILES = ("ps", "images", "logs", "inspect", "info", "version", "pull", "push", "stop", "rm", "rmi", "kill")
# Images that start a tool, which takes the arguments.
_ENTRY_POINTS = {"aws-cli": "aws", **{name: name for name in ("kubectl", "terraform", "helm", "curl", "rclone")}}
# What even a throwaway container can reach.
_OUTSIDE = (
    "database.", "cloud.", "kubernetes.", "infrastructure.", "hosting.", "storage.", "messaging.", "forge.", "network.",
)  # fmt: skip


@reads("docker", "podman", "nerdctl", "finch", "docker-compose", "podman-compose")
def docker(command: Command, walk: Walk) -> Stream | None:
    words = parse(command.argv[1:], _GLOBAL, stop=True).operands
    compose = command.program.endswith("compose") or words[:1] == ["compose"]
    if words[:1] in (["compose"], ["container"]):
        words = parse(words[1:], _GLOBAL, stop=True).operands
    verb, *rest = words or [""]
    if verb not in _LEAVES_FILES:
        walk.emit(Opaque(command))  # through a mount
    if verb in ("rm", "kill", "stop") and any(map(_lists_every_container, rest)):
        walk.emit(Risk(command, "container.remove_all", "stops or removes every container, other projects' too"))
    if verb not in ("exec", "run"):
        return None
    options = parse(rest, _RUN, stop=True)
    if not options.operands or options.has("--help"):
        return None
    place, *argv = options.operands
    fresh = verb == "run" and not compose
    if entry := options.value("--entrypoint") or fresh and _ENTRY_POINTS.get(re.split("[:@]", place.split("/")[-1])[0]):
        argv.insert(0, entry)
    if not argv:
        return None
    inner = elsewhere(command, place, argv, options.value("-w", "--workdir"))
    if not fresh or options.has("--privileged", "--device", "--pid", "--volumes-from"):
        return walk.run(inner)
    return _run_fresh(command, walk, inner, _mounts(options))


def _run_fresh(command: Command, walk: Walk, inner: Command, mounts: dict[str, str]) -> Stream | None:
    """In a new container only two things matter: what is mounted, and what is reached over the network."""
    first = len(walk.reading.commands)
    with withheld(walk) as effects:
        output = walk.run(inner)
    for effect in effects:
        if isinstance(effect, FileChange):
            kept = _through_mounts(command, effect, mounts)
        elif mounts or isinstance(effect, Risk) and effect.rule.startswith(_OUTSIDE):
            kept = effect
        else:
            kept = Fetch(effect.command, effect.url) if isinstance(effect, Fetch) else None
        if kept:
            walk.emit(kept)
    if not mounts:
        walk.reading.commands[first:] = [
            replace(each, sudo=False) for each in walk.reading.commands[first:] if each.program != "sudo"
        ]
    return output


def _mounts(options: Options) -> dict[str, str]:
    """Place in the container -> folder here or name of a volume, for each mount that can be written."""
    mounts = {}
    for word in options.values("-v", "--volume"):
        source, target, mode = [*word.split(":"), "", ""][:3]
        if not known(source) and not target:
            mounts["/"] = source
        elif target and "ro" not in mode.split(","):
            mounts[target.rstrip("/") or "/"] = source
    for word in options.values("--mount"):
        fields = {key: value for key, _, value in (field.partition("=") for field in word.split(","))}
        source = fields.get("source") or fields.get("src") or ""
        target = fields.get("target") or fields.get("destination") or fields.get("dst") or "/"
        if source and not fields.keys() & {"ro", "readonly"}:
            mounts[target.rstrip("/") or "/"] = source
    return mounts


def _through_mounts(command: Command, change: FileChange, mounts: dict[str, str]) -> Effect | None:
    """A change below a mounted folder is a change here, which a checkpoint can revert."""
    plain = known(change.path) and not change.bulk and not re.search(r"[*?\[]", change.path)
    for target in sorted(mounts, key=len, reverse=True):
        if within(change.path, target):
            if not plain or change.destination or not mounts[target].startswith(("/", ".")):
                return change
            return replace(change, command=command, path=command.path(mounts[target] + change.path[len(target) :]))
    start = re.split(r"[*?\[\0]", change.path)[0]
    return change if any(target.startswith(start) for target in mounts) else None


def _lists_every_container(word: str) -> bool:
    stream = stream_of(word)
    if not stream or not stream.producers or any(each.program in ("grep", "head") for each in stream.producers):
        return False
    options = parse(stream.producers[0].argv[1:], "-f --filter")
    listing = options.operands in (["ps"], ["container", "ls"], ["container", "ps"])
    return listing and not options.has("-f", "--filter", "-l") and not stream.producers[0].program.endswith("compose")


@reads("kubectl", "oc")
def kubectl(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], _KUBECTL)
    verb, pod, *_ = [*options.operands, "", ""]
    if verb in ("exec", "rsh", "debug", "run"):
        argv = options.operands[2 if options.after_dashes is None else options.after_dashes :]
        return walk.run(elsewhere(command, pod, argv)) if argv else None
    if verb in ("cp", "kustomize"):
        walk.emit(Opaque(command))
    return None
