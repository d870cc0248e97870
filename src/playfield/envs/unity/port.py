"""The gRPC server that one player calls. Each call waits here until the trainer's thread answers it."""

import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from playfield.envs.unity.launch import LOOPBACK
from playfield.formats.messages import METHOD, SERVICE, STOP, Envelope
from playfield.spec.errors import PlayfieldError

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # it would print what is about to be said more plainly
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # players are started afresh, and inherit nothing

import grpc

MAX_MESSAGE_BYTES = 2**30
FAREWELL: bytes = Envelope(header={"status": STOP}).SerializeToString()
_OPTIONS = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]


class Call:
    __slots__ = ("content", "reply")

    def __init__(self, content: bytes) -> None:
        self.content, self.reply = content, SimpleQueue[bytes]()


class Port:
    def __init__(self, address: str, number: int, arrive: Callable[[Call], None]) -> None:
        self._arrive, self._lock = arrive, threading.Lock()
        self._unanswered: set[Call] = set()
        self._is_closing = False
        methods = {METHOD: grpc.unary_unary_rpc_method_handler(self._exchange)}
        handler = grpc.method_handlers_generic_handler(SERVICE, methods)
        self._server = grpc.server(ThreadPoolExecutor(4, "playfield-port"), [handler], options=_OPTIONS)
        try:
            self._server.add_insecure_port(f"[{address}]:{number}" if ":" in address else f"{address}:{number}")
        except RuntimeError:
            raise PlayfieldError(_why_not(address, number)) from None
        if address == LOOPBACK:  # Unity calls "localhost", and may try this first
            with suppress(RuntimeError):
                self._server.add_insecure_port(f"[::1]:{number}")
        self._server.start()

    def dismiss(self) -> None:
        """Tell the player to stop, now or when it next calls."""
        with self._lock:
            self._is_closing = True
            for call in self._unanswered:
                call.reply.put(FAREWELL)

    def close(self) -> None:
        self.dismiss()
        self._server.stop(grace=1).wait()

    def _exchange(self, content: bytes, _: object) -> bytes:
        call = Call(content)
        with self._lock:
            if self._is_closing:
                return FAREWELL
            self._unanswered.add(call)
        self._arrive(call)
        reply = call.reply.get()
        with self._lock:
            self._unanswered.remove(call)
        return reply


def _why_not(address: str, number: int) -> str:
    """gRPC doesn't say."""
    try:
        socket.create_server((address, number), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
    except OSError as error:
        reason = f" ({os.strerror(error.errno or 0)})"
    else:
        reason = ""
    return (
        f"Can't listen on {address}, port {number}{reason}. If another trainer is running, stop it, "
        "or give a build other ports with --base-port."
    )
