"""What the library calls of JavaScript, Perl, Ruby and PHP do."""

import os

from shellguard.effects.model import UNKNOWN, Stream, known
from shellguard.effects.scripts.host import Host, derived, unknown_from

Value = str | list[str]


def _table(**actions: str) -> dict[str, str]:
    return {name: action for action, names in actions.items() for name in names.split()}


# A name with a dot must match in full. A bare one matches the last part, for JavaScript, and otherwise a plain call.
CALLS = {
    "javascript": _table(
        remove_first="unlink unlinkSync",
        rm="rm rmSync rmdir rmdirSync Deno.remove Deno.removeSync",
        remove_tree="removeSync emptyDir emptyDirSync rimraf rimrafSync rimraf.sync fs.remove fse.remove",
        write="writeFile writeFileSync createWriteStream outputFileSync writeTextFile writeTextFileSync Bun.write",
        edit="appendFile appendFileSync truncateSync fs.truncate",
        open="openSync fs.open",
        move="renameSync fs.rename moveSync",
        copy="copyFile copyFileSync",
        copy_tree="cpSync copySync fs.cp",
        make_folder="mkdir mkdirSync ensureDirSync",
        chmod="chmod chmodSync",
        chdir="chdir",
        shell="execSync exec child_process.exec cp.exec",
        start="spawn spawnSync execFile execFileSync",
        execute="eval Function runInThisContext runInNewContext",
        fetch="fetch https.get http.get",
        decode="atob",
        buffer="Buffer.from",
        join="path.join",
        resolve="path.resolve",
        home="homedir",
        temp_folder="tmpdir",
        temporary="mkdtemp mkdtempSync makeTempDir",
        cwd="process.cwd",
        glob="globSync glob.sync",
        names_in="readdirSync",
        read="readFileSync",
        module="require import",
    ),
    "perl": _table(
        remove="unlink rmdir",
        remove_trees="rmtree remove_tree File.Path.rmtree File.Path.remove_tree",
        perl_open="open",
        edit="truncate",
        move="rename move File.Copy.move",
        copy="copy File.Copy.copy",
        make_folder="mkdir make_path mkpath",
        mode_first="chmod",
        chdir="chdir",
        system="system exec",
        execute="eval",
        fetch="get LWP.Simple.get",
        decode="decode_base64 MIME.Base64.decode_base64",
        temporary="tempdir",
        glob="glob",
    ),
    "ruby": _table(
        remove="File.delete File.unlink Dir.rmdir Dir.delete FileUtils.rm FileUtils.rm_f FileUtils.remove rm rm_f",
        remove_trees="FileUtils.rm_r FileUtils.rm_rf FileUtils.rmtree FileUtils.remove_dir FileUtils.remove_entry "
        "FileUtils.remove_entry_secure rm_r rm_rf",
        write="File.write File.binwrite IO.write",
        open="File.open File.new open",
        edit="File.truncate",
        move="File.rename FileUtils.mv FileUtils.move",
        copy="FileUtils.cp FileUtils.copy",
        make_folder="Dir.mkdir FileUtils.mkdir FileUtils.mkdir_p",
        mode_first="File.chmod FileUtils.chmod FileUtils.chmod_R",
        chdir="Dir.chdir",
        system="system exec spawn IO.popen Kernel.system Open3.capture2 Open3.capture3",
        execute="eval instance_eval",
        fetch="URI.open Net.HTTP.get",
        decode="Base64.decode64 Base64.strict_decode64",
        join="File.join",
        resolve="File.expand_path URI Pathname Pathname.new",
        home="Dir.home",
        temporary="Dir.mktmpdir",
        cwd="Dir.pwd",
        glob="Dir.glob Dir",
        read="STDIN.read $stdin.read ARGF.read",
    ),
    "php": _table(
        remove_first="unlink rmdir",
        write="file_put_contents",
        open="fopen",
        move="rename",
        copy="copy",
        chmod="chmod",
        chdir="chdir",
        shell="system exec shell_exec passthru popen",
        execute="eval",
        fetch="file_get_contents",
        decode="base64_decode",
        glob="glob",
    ),
}


def text_of(value: Value) -> str:
    return value if isinstance(value, str) else UNKNOWN


def perform(host: Host, action: str, values: list[Value], words: set[str]) -> Value:
    """Do what a call does. `words` are the names among its arguments, such as `recursive`."""
    first, second = ([*map(text_of, values), UNKNOWN, UNKNOWN])[:2]
    flat = [item for value in values for item in ([value] if isinstance(value, str) else value)]
    match action:
        case "remove_tree" | "write" | "edit" | "make_folder" | "chdir" | "execute" if values:
            getattr(host, action)(first)
        case "open" | "move" | "copy" | "copy_tree":
            getattr(host, action)(first, second)
        case "rm" | "remove_first" if values:
            host.remove_tree(first) if "recursive" in words else host.remove(first)
        case "remove":
            for path in flat:
                host.remove(path)
        case "remove_trees":
            # What follows the first may be options.
            for path in (path for at, path in enumerate(flat) if not at or known(path[:1])):
                host.remove_tree(path)
        case "perl_open" if values[1:]:
            path = flat[2] if flat[2:] else second.lstrip("+<> ")
            host.open(path, "a" if second.startswith((">>", "+<")) else "w" if second.startswith((">", "+>")) else "r")
        case "chmod":
            host.chmod(first, second)
        case "mode_first":
            for path in flat[1:]:
                host.chmod(path, first)
        case "start" if "shell" in words:
            return host.shell(" ".join(flat[:-1]))
        case "start":
            return host.start([first, *(values[1] if values[1:] and isinstance(values[1], list) else [])])
        case "system" if len(flat) > 1:
            return host.start(flat)
        case "shell" | "system":
            return host.shell(first)
        case "fetch" if "://" in first:
            return host.fetch(first)
        case "decode" | "buffer" if action == "decode" or second in ("base64", "hex"):
            return unknown_from(Stream(decoded=True))
        case "join":
            return os.path.normpath("/".join(flat)) if known("".join(flat)) else "/".join(flat)
        case "resolve" if flat:
            return first if "://" in first else host.expand_user(os.path.join(*flat))
        case "home" | "temp_folder" | "temporary":
            return str(getattr(host, action)())
        case "cwd":
            return host.command.cwd
        case "glob" | "names_in" if flat:
            return list(host.glob(flat[0]) if action == "glob" else host.names_in(flat[0]))
        case "read" if not values or first in ("0", "/dev/stdin"):
            return host.input
    return derived(flat)
