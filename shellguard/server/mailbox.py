"""The server's end of the transport: slots, and the threads that answer the bell."""

import os
import select
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from shellguard.server import protocol
from shellguard.server.protocol import Message

_MOST_IDLE_THREADS = 2
# A client that claimed a slot and has been silent for this long has died or been stopped.
_ABANDONED = 10.0


class Slot:
    """One conversation at a time. Each gets a FIFO of its own, so no reply can reach a later client."""

    def __init__(self, folder: int, name: str) -> None:
        self.lock = threading.Lock()
        self.busy = False
        self.nonce = ""
        self._folder, self._request, self._reply = folder, f"q{name}", f"r{name}"
        self._fifo = self._new_fifo()
        self._watching = False

    def read(self) -> bytes | None:
        """The request, once all of it has been written. One that is too large is cut short."""
        try:
            fd = os.open(self._request, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=self._folder)
        except OSError:
            return None
        try:
            size = os.fstat(fd).st_size
            if size > protocol.MOST_BYTES:
                return os.read(fd, 256) + b"\0oversize=\0"
            data = os.read(fd, size)
        except OSError:
            return None
        finally:
            os.close(fd)
        return data if data.endswith(b"\0" + protocol.END) else None

    def say(self, verb: str, text: str = "") -> None:
        with suppress(OSError):  # the client has gone, or does not read
            os.write(self._fifo, protocol.reply(self.nonce, verb, text))

    def is_deserted(self) -> bool:
        """Whether the client has closed its end, which shows once we are not a reader ourselves."""
        with self.lock:
            if not self._watching:
                try:
                    writer = os.open(self._reply, os.O_WRONLY | os.O_NONBLOCK, dir_fd=self._folder)
                except OSError:
                    return True
                os.close(self._fifo)
                self._fifo, self._watching = writer, True
            poll = select.poll()
            poll.register(self._fifo, select.POLLOUT)
            return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))

    def release(self) -> None:
        with suppress(OSError):  # the folder has been deleted
            self._hang_up()
            os.unlink(self._request, dir_fd=self._folder)

    def release_if_unclaimed(self) -> None:
        """A client that wrote its request just as we took over left it in the old folder, and must start again."""
        with suppress(OSError):
            if not os.access(self._request, os.F_OK, dir_fd=self._folder):
                self._hang_up()

    def _hang_up(self) -> None:
        spent, self._fifo, self._watching = self._fifo, self._new_fifo(), False
        os.close(spent)

    def release_if_abandoned(self) -> None:
        with self.lock, suppress(OSError):
            if not self.busy and abs(time.time() - os.lstat(self._request, dir_fd=self._folder).st_mtime) > _ABANDONED:
                self.release()

    def close(self) -> None:
        """A client that waits here sees the end of the file at once."""
        with self.lock:
            os.close(self._fifo)
            self._fifo = self._folder = -1

    def _new_fifo(self) -> int:
        draft = self._reply + ".new"
        os.mkfifo(draft, 0o600, dir_fd=self._folder)
        os.rename(draft, self._reply, src_dir_fd=self._folder, dst_dir_fd=self._folder)
        return os.open(self._reply, os.O_RDWR | os.O_NONBLOCK, dir_fd=self._folder)


# Gives the verb and text of the reply. After "need" the client adds to its request and rings again.
Handler = Callable[[Message, Slot], tuple[str, str]]


class Mailbox:
    """The thread that hears the bell handles the request itself, and another is always left listening.

    So nothing is handed over on the way to a verdict, and a slow one holds up nobody.
    """

    def __init__(self, folder: str, handler: Handler) -> None:
        self.last_heard = self._last_swept = time.monotonic()
        self._handler = handler
        self._folder = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        self._slots = {bytes.fromhex(name): Slot(self._folder, name) for name in protocol.SLOTS}
        os.mkfifo("quiet", 0o600, dir_fd=self._folder)  # never written: a shell reads it in order to sleep
        os.mkfifo("bell", 0o600, dir_fd=self._folder)
        self._bell = os.open("bell", os.O_RDWR, dir_fd=self._folder)
        self._lock = threading.Lock()
        self._idle = self._threads = 0
        self._closed = False

    @property
    def busy(self) -> bool:
        return any(slot.busy for slot in self._slots.values())

    def start(self) -> None:
        with self._lock:
            for _ in range(_MOST_IDLE_THREADS):
                self._add_thread()

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed = True
            with suppress(OSError):
                os.unlink("bell", dir_fd=self._folder)
            for slot in self._slots.values():
                slot.close()
            os.close(self._folder)
            os.write(self._bell, bytes(self._threads))
            if not self._threads:
                os.close(self._bell)

    def _add_thread(self) -> None:
        threading.Thread(target=self._listen, name="shellguard-hooks", daemon=True).start()
        self._idle += 1
        self._threads += 1

    def _listen(self) -> None:
        while True:
            ring = os.read(self._bell, 1)
            with self._lock, suppress(RuntimeError):  # no more threads: this one will come back
                self._idle -= 1
                if not self._idle and not self._closed:
                    self._add_thread()
            self._answer(ring)
            with self._lock:
                if self._closed or self._idle > _MOST_IDLE_THREADS:
                    self._threads -= 1
                    if not self._threads:
                        os.close(self._bell)
                    return
                self._idle += 1

    def _answer(self, ring: bytes) -> None:
        self.last_heard = now = time.monotonic()
        if slot := self._slots.get(ring):
            self._serve(slot)
        if not slot or now - self._last_swept > _ABANDONED:
            self._last_swept = now
            for slot in self._slots.values():
                slot.release_if_abandoned()

    def _serve(self, slot: Slot) -> None:
        with slot.lock:
            if slot.busy:
                return slot.say("wait")
            if (data := slot.read()) is None:
                return slot.release_if_unclaimed()
            message = Message(data)
            slot.busy, slot.nonce = True, message.nonce
        verb, text = self._handler(message, slot)
        with slot.lock:
            slot.busy = False
            slot.say(verb, text)
            if verb != "need":
                slot.release()
        return None
