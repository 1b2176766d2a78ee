"""HTTP clients: what they contact, send and save."""

import re
from collections.abc import Iterator, Sequence

from shellguard.effects.limits import budget
from shellguard.effects.model import UNKNOWN, Action, Command, Fetch, Opaque, Risk, Stream, Walk, shown, stream_of
from shellguard.effects.network import host_of, is_loopback
from shellguard.effects.options import Options
from shellguard.effects.programs._files import arguments, change, exists
from shellguard.effects.programs._transfer import upload
from shellguard.effects.programs.writers import store
from shellguard.effects.registry import reads

_CURL_DATA = ("-d", "--data", "--data-ascii", "--data-binary", "--data-urlencode", "--json", "--url-query")
_CURL_LOGS = ("-D", "--dump-header", "-c", "--cookie-jar", "--trace", "--trace-ascii", "--stderr", "--etag-save")
_CURL = " ".join(_CURL_DATA + _CURL_LOGS) + (
    " -A -b -C -e -E -F -H -K -m -o -P -Q -r -t -T -u -U -w -x -X -y -Y -z --abstract-unix-socket --aws-sigv4 --cacert"
    " --capath --cert --cert-type --ciphers --config --connect-timeout --connect-to --continue-at --cookie --data-raw"
    " --dns-servers --doh-url --etag-compare --form --form-string --header --interface --keepalive-time --key"
    " --key-type --limit-rate --local-port --mail-from --mail-rcpt --max-filesize --max-redirs --max-time --netrc-file"
    " --noproxy --oauth2-bearer --output --output-dir --parallel-max --pass --pinnedpubkey --proto --proto-default"
    " --proto-redir --proxy --proxy-header --proxy-user --quote --range --referer --request --request-target --resolve"
    " --retry --retry-delay --retry-max-time --socks4 --socks5 --socks5-hostname --speed-limit --speed-time"
    " --time-cond --tls-max --unix-socket --upload-file --url --user --user-agent --variable --write-out"
)
_NAMES_A_FILE = {
    **dict.fromkeys((*_CURL_DATA, "-H", "--header"), r"[\w-]*@(.+)"),
    **dict.fromkeys(("-F", "--form"), r'[^=]*=[@<]"?([^;"]+)'),
}
_WGET = (
    "-a -A -B -D -e -i -I -l -n -o -O -P -Q -R -t -T -U -w -X --accept --append-output --body-data --body-file"
    " --ca-certificate --certificate --connect-timeout --cut-dirs --directory-prefix --domains --execute --header"
    " --http-password --http-user --input-file --level --limit-rate --load-cookies --method --output-document"
    " --output-file --password --post-data --post-file --private-key --progress --read-timeout --referer --reject"
    " --save-cookies --timeout --tries --user --user-agent --wait --waitretry"
)
_HTTPIE = (
    "-a -A -o -p -s --auth --auth-type --cert --cert-key --output --pretty --print --proxy --raw --session --style"
    " --timeout --verify"
)
# Where search engines, databases and gateways listen. On any other local port it is the developer's own app.
_DATA_PORTS = re.compile(r":(9200|7700|8983|5984|8086|6333|8108|9090|8001|8500|2379|15672)(/|$)")
_DELETING_PATH = re.compile(r"/(_delete_by_query|delete_series|doDelete|delete-batch)\b")
_SELECTORS = ("grep", "rg", "sed", "awk", "jq", "yq")


@reads("curl", "curlie")
def curl(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, _CURL)
    scheme = options.value("--proto-default") or "http"
    urls = [_absolute(word, scheme) for word in options.operands + options.values("--url")]
    _request(command, walk, urls, options.value("-X", "--request"), list(_curl_sends(command, walk, options)))
    for proxy in filter(None, options.values("-x", "--proxy", "--socks4", "--socks5", "--socks5-hostname")):
        walk.emit(Fetch(command, _absolute(proxy)))
    change(command, walk, Action.REPLACE, (word for word in options.values(*_CURL_LOGS) if word != "-"))
    # Each -o or -O belongs to one URL, in order.
    outputs = [value for name, value in options.given if name in ("-o", "--output", "-O", "--remote-name")]
    folder, printed = options.value("--output-dir"), []
    for at, url in enumerate(urls):
        output = outputs[at] if at < len(outputs) else None if options.has("--remote-name-all") else "-"
        name = _file_name(url) if output is None else output
        if name in ("-", "/dev/stdout"):
            printed.append(url)
        elif name:
            store(command, walk, f"{folder}/{name}" if folder else name, _body(command, [url]))
    return _body(command, printed)


def _curl_sends(command: Command, walk: Walk, options: Options) -> Iterator[Stream | None]:
    for name, value in options.given:
        if not value:
            continue
        if name in ("-T", "--upload-file"):
            yield walk.content("-" if value == "." else value, command)
        elif name in _NAMES_A_FILE and (found := re.match(_NAMES_A_FILE[name], value)):
            yield walk.content(found[1], command)
        elif name in ("-H", "--header", "-u", "--user", "--oauth2-bearer"):
            yield _unless_one_value(stream_of(value))
        else:
            yield stream_of(value)
    yield from map(stream_of, options.operands)


@reads("wget", "wget2")
def wget(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, _WGET)
    urls = [_absolute(word) for word in options.operands]
    for word in options.values("-i", "--input-file"):
        listed = walk.content(word, command)
        urls += map(_absolute, listed.text.split()) if listed.text else [UNKNOWN]
    sent: list[Stream | None] = [walk.content(word, command) for word in options.values("--post-file", "--body-file")]
    sent += map(stream_of, options.values("--post-data", "--body-data") + options.operands)
    sent += (_unless_one_value(stream_of(word)) for word in options.values("--header"))
    _request(command, walk, urls, options.value("--method"), sent)
    change(command, walk, Action.REPLACE, (word for word in options.values("-o", "--output-file") if word != "-"))
    output, folder = options.value("-O", "--output-document"), options.value("-P", "--directory-prefix") or "."
    if output in ("-", "/dev/stdout"):
        return _body(command, urls)
    if output:
        store(command, walk, output, _body(command, urls))
    elif options.has("-r", "--recursive", "-m", "--mirror", "-p", "-i", "--input-file", "--content-disposition"):
        change(command, walk, Action.SCATTER, [folder])
    elif not options.has("--spider"):
        for url in urls:
            word = f"{folder}/{_file_name(url) or 'index.html'}"
            _save(command, walk, word, url, options.has("-N", "--timestamping", "-c", "--continue"))
    return Stream(text="")


@reads("http", "https", "xh", "xhs")
def httpie(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, _HTTPIE, dry="--offline")
    words = options.operands
    method = words.pop(0) if len(words) > 1 and words[0].isalpha() and words[0] != "localhost" else None
    if not words:
        return None
    target = re.sub(r"^:(?=\d)", "localhost:", re.sub(r"^:(?=/|$)", "localhost", words[0]))
    url = _absolute(target, "https" if command.program in ("https", "xhs") else "http")
    files = (re.match(r"[\w\[\]-]*(?::?=)?@([^;]+)", word) for word in words[1:])
    sent = [command.stdin, *map(stream_of, words), *(walk.content(found[1], command) for found in files if found)]
    _request(command, walk, [url], method, sent)
    if output := options.value("-o", "--output"):
        store(command, walk, output, _body(command, [url]))
    elif options.has("-d", "--download"):
        _save(command, walk, _file_name(url) or "index", url, False)
    return _body(command, [url])


@reads("aria2c", "axel", "fetch")
def downloader(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, "-o -d -x -s -n -j -k --out --output --dir")
    urls = [word for word in options.operands if "://" in word]
    _request(command, walk, urls, None, [])
    output = options.value("-o", "--out", "--output")
    if not urls:  # a torrent, a list, or some other program of this name
        walk.emit(Opaque(command))
    if output == "-":
        return _body(command, urls)
    for url in urls:
        name = output or _file_name(url) or "index.html"
        word = name if name.startswith("/") else f"{options.value('-d', '--dir') or '.'}/{name}"
        store(command, walk, word, _body(command, [url]))
    return None


@reads("lynx", "w3m", "links", "elinks")
def browser(command: Command, walk: Walk) -> Stream | None:
    urls = [word for word in command.argv[1:] if "://" in word]
    _request(command, walk, urls, None, [])
    return _body(command, urls)


def _request(command: Command, walk: Walk, urls: list[str], method: str | None, sent: Sequence[Stream | None]) -> None:
    sent = [*filter(None, sent)]
    budget(walk).step(len(urls) * len(sent))
    for url in urls:
        if url.startswith("file:"):
            continue
        walk.emit(Fetch(command, url))
        upload(command, walk, url, sent)
        if (method or "").upper() == "DELETE" or _DELETING_PATH.search(url):
            host = host_of(url)
            if not is_loopback(host) or _DATA_PORTS.search(url):
                walk.emit(Risk(command, "network.http_delete", f"asks {shown(host)} to delete something"))


def _save(command: Command, walk: Walk, word: str, url: str, overwrite: bool) -> None:
    """Left to choose a name, these programs number the new file and leave an old one alone."""
    path = command.path(word)
    if overwrite or not exists(command, walk, path):
        change(command, walk, Action.REPLACE if overwrite else Action.CREATE, [word])
    walk.write(path, _body(command, [url]))


def _body(command: Command, urls: Sequence[str]) -> Stream:
    files = tuple(command.path(re.sub("^file:(//(localhost)?)?", "", url)) for url in urls if url.startswith("file:"))
    return Stream(urls=tuple(url for url in urls if not url.startswith("file:")), files=files)


def _unless_one_value(content: Stream | None) -> Stream | None:
    """A token that is picked out of a file to log in with is being used, not leaked."""
    return None if content and any(command.program in _SELECTORS for command in content.producers) else content


def _absolute(word: str, scheme: str = "http") -> str:
    return word if word.startswith(UNKNOWN) or re.match(r"[A-Za-z][\w+.-]*:/", word) else f"{scheme}://{word}"


def _file_name(url: str) -> str:
    place = re.split("[?#]", url.split("://", 1)[-1])[0]
    return place.rpartition("/")[2] if "/" in place or UNKNOWN in place else ""
