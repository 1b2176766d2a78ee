"""Making and combining Streams."""

from collections.abc import Callable, Iterable, Sequence

from shellguard.effects.limits import MOST_WORDS
from shellguard.effects.model import UNKNOWN, Command, Stream, Word, is_bulk, known, stream_of
from shellguard.text import shared_start

Content = tuple[str | None, tuple[str, ...] | None]  # a stream's `text` and `paths`
SILENCE = Stream("")
_LONGEST = 4 * 1024 * 1024


class Lazy(Stream):
    """A stream whose content is worked out when it is first asked for, as `find / | head` never does."""

    __slots__ = ("_content",)
    _content: Callable[[], Content]

    def __getattr__(self, name: str) -> object:
        if name not in ("text", "paths"):
            raise AttributeError(name)
        text, paths = self._content()
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "paths", paths)
        return text if name == "text" else paths


def lazy(content: Callable[[], Content]) -> Stream:
    stream = Lazy()
    object.__delattr__(stream, "text")
    object.__delattr__(stream, "paths")
    object.__setattr__(stream, "_content", content)
    return stream


def of_paths(paths: Sequence[str], end: str = "\n") -> Content:
    """NUL stands for what is unknown, so a list that NULs separate has no text."""
    return "".join(path + end for path in paths) if end == "\n" else None, tuple(paths)


def traced(content: Stream | None, sources: Iterable[Stream | None], by: Command | None = None) -> Stream:
    """A new stream with the content of `content` and the history of all `sources`."""
    files: dict[str, None] = {}
    urls: dict[str, None] = {}
    producers: dict[int, Command] = {}
    decoded = False
    for source in sources:
        if source is not None:
            files.update(dict.fromkeys(source.files))
            urls.update(dict.fromkeys(source.urls))
            producers.update((id(command), command) for command in source.producers[-32:])
            decoded |= source.decoded
    if by is not None:
        producers[id(by)] = by
    history = tuple(files), tuple(urls), decoded, tuple(producers.values())
    if not isinstance(content, Lazy):
        return Stream(content.text, content.paths, *history) if content else Stream(None, None, *history)
    stream = lazy(lambda: (content.text, content.paths))
    for name, value in zip(("files", "urls", "decoded", "producers"), history, strict=True):
        object.__setattr__(stream, name, value)
    return stream


def joined(streams: Sequence[Stream | None]) -> Stream | None:
    """One after the other."""
    parts = [stream for stream in streams if stream is not SILENCE]
    if len(parts) < 2:
        return parts[0] if parts else SILENCE

    def content() -> Content:
        texts = [UNKNOWN + "\n" if part is None or part.text is None else part.text for part in parts]
        lists = [part.paths if part else None for part in parts if part is None or part.text != ""]
        if sum(map(len, texts)) > _LONGEST or sum(len(paths or ()) for paths in lists) > MOST_WORDS:
            return None, None
        paths = tuple(path for paths in lists for path in paths or ()) if lists and None not in lists else None
        return "".join(texts) if any(part and part.text is not None for part in parts) else None, paths

    return traced(lazy(content) if any(type(part) is Lazy for part in parts) else Stream(*content()), parts)


def either(streams: Sequence[Stream | None]) -> Stream | None:
    """One of them, with no telling which."""
    if all(stream is SILENCE for stream in streams):
        return SILENCE
    return streams[0] if len(streams) == 1 else traced(None, streams)


def word(text: str, bulk: bool = False, stream: Stream | None = None) -> str:
    if not bulk and stream is None:
        return text
    marked = Word(text)
    marked.bulk, marked.stream = bulk, stream
    return marked


def derived(text: str, *origins: str) -> str:
    """`text`, remembering all that the words it was made from remember."""
    streams = [stream for origin in origins if (stream := stream_of(origin))]
    stream = traced(None, streams) if len(streams) > 1 else streams[0] if streams else None
    return word(text, any(map(is_bulk, origins)), stream)


def records(stream: Stream | None) -> list[str] | None:
    """Its lines or file names, or None if there is no telling."""
    if stream is not None and stream.paths is not None:
        return [word(path, bulk=True) for path in stream.paths]
    if stream is None or stream.text is None:
        return None
    lines = stream.text.removesuffix("\n").split("\n") if stream.text else []
    return [word(line, stream=None if known(line) else stream) for line in lines]


def any_of(words: Sequence[str]) -> str:
    """One word that stands for each of these: the folder that they share, then unknown."""
    words = list(words) or [""]
    shared = words[0][: shared_start(words)].partition(UNKNOWN)[0]
    return word(shared[: shared.rfind("/") + 1] + UNKNOWN, bulk=True)
