"""A server that answers with whatever bytes a test gives it."""

import contextlib
import json
import socket
import threading

import msgpack

from support import DATA, config_with

RECORDINGS = {
    "airsim-1.6": "airsim_1.6.0",
    "airsim-1.8": "airsim_1.8.1",
    "colosseum": "colosseum_main",
    "cosys": "cosys_3.3",
}


def recording(dialect):
    """Each exchange by label, as the request and the reply."""
    entries = json.loads((DATA / "rpc" / f"{RECORDINGS[dialect]}.json").read_text())
    return {
        e["label"]: [msgpack.unpackb(bytes.fromhex(e[key])) for key in ("request_hex", "response_hex")] for e in entries
    }


@contextlib.contextmanager
def scripted(answer, **settings):
    """`answer(request)` returns the bytes to send, or None to hang up. Yields a configuration that points here."""

    def serve():
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            unpacker = msgpack.Unpacker()
            while data := connection.recv(65536):
                unpacker.feed(data)
                for request in unpacker:
                    if (reply := answer(request)) is None:
                        return
                    connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield config_with(airsim__port=listener.getsockname()[1], airsim__connect_timeout=0, **settings)


def replaying(dialect, requests, **labels):
    """Answers each method as the real server did; `labels` picks among a method's exchanges."""
    exchanges = recording(dialect)
    replies = {request[2]: reply for request, reply in reversed(exchanges.values())}
    replies |= {method: exchanges[label][1] if isinstance(label, str) else label for method, label in labels.items()}

    def answer(request):
        requests.append(request)
        return msgpack.packb([1, request[1], *replies[request[2]][2:]], use_single_float=True)

    return answer
