"""Programs that compress single files."""

from shellguard.effects.model import Action, Command, FileChange, Stream, Walk
from shellguard.effects.programs._files import arguments, change, content_of, exists, is_folder, note_gone
from shellguard.effects.registry import reads

# The ending that each adds, and the names under which it packs, unpacks, and unpacks to its output.
_FAMILIES = {
    ".gz": ("gzip pigz", "gunzip unpigz", "zcat gzcat"),
    ".bz2": ("bzip2 pbzip2", "bunzip2", "bzcat"),
    ".xz": ("xz", "unxz", "xzcat"),
    ".lzma": ("lzma", "unlzma", "lzcat"),
    ".lz": ("lzip", "lunzip", ""),
    ".Z": ("compress", "uncompress", ""),
    ".zst": ("zstd", "unzstd", "zstdcat"),
    ".br": ("brotli", "", ""),
}
_PROGRAMS = {
    name: (ending, role) for ending, roles in _FAMILIES.items() for role in range(3) for name in roles[role].split()
}
_KEEP_SOURCE = (".zst", ".br")
_SHORT_ENDINGS = (".tgz", ".tbz", ".tbz2", ".txz", ".tzst", ".taz")


@reads(*_PROGRAMS)
def compress(command: Command, walk: Walk) -> Stream | None:
    ending, role = _PROGRAMS[command.program]
    valued = "-S -T -o -D --suffix --threads --output" + " -p" * (ending == ".gz") + " -q" * (ending == ".br")
    options = arguments(command, valued, dry="-l --list -t --test -h -V")
    words = [word for word in options.operands if word not in ("", "-")]
    if role == 2 or options.has("-c", "--stdout", "--to-stdout"):
        return content_of(command, walk, words)
    unpacks = role == 1 or options.has("-d", "--decompress", "--uncompress")
    removes = options.has("--rm", "-j") if ending in _KEEP_SOURCE else not options.has("-k", "--keep")
    ending, output = options.value("-S", "--suffix") or ending, options.value("-o", "--output")
    if output and not words:
        change(command, walk, Action.REPLACE, [output])
    for word in words:
        if is_folder(command, walk, command.path(word)):
            change(command, walk, Action.SCATTER, [word] * options.has("-r", "--recursive"))
            continue
        if unpacks and not word.endswith((ending, *_SHORT_ENDINGS)):
            word += ending
        stem = word.removesuffix(ending) if word.endswith(ending) else word.rpartition(".")[0] + ".tar"
        source, target = command.path(word), command.path(output or (stem if unpacks else word + ending))
        if options.has("-f", "--force") or not exists(command, walk, target):
            # The content lives on under the new name, so this is no deletion in bulk.
            walk.emit(FileChange(command, Action.REPLACE, target))
            walk.write(target, content_of(command, walk, [word]) or Stream())
            if removes:
                walk.emit(FileChange(command, Action.DELETE, source))
                note_gone(command, walk, source)
    return None
