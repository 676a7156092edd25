import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest

from hmmdigits import InputError, Recognizer
from hmmdigits.audio.sound import pcm16
from hmmdigits.server.settings import Settings

TOKEN = "a-token-for-the-tests"
HEAD = b"POST /decode HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\n"


@pytest.fixture
def seven(clips):
    return clips["seven"].path.read_bytes()


def converse(client, messages, query="rate=16000", **options):
    """What the server sends until it closes, and its close code."""

    async def talk():
        url = f"{client.url}stream?{query}"
        async with aiohttp.ClientSession() as http, http.ws_connect(url, **options) as ws:
            for message in messages:
                await (ws.send_str if isinstance(message, str) else ws.send_bytes)(message)
            return [reply.json() async for reply in ws], ws.close_code

    return asyncio.run(asyncio.wait_for(talk(), 20))


def connect(client, data=b""):
    connection = socket.create_connection(("127.0.0.1", client.port), timeout=20)
    connection.sendall(data)
    return connection


def test_decode_answers_as_the_command_does(serve, run, model_file, clips, seven):
    client = serve()
    printed = run("decode", "-m", model_file, "--format", "json", clips["seven"].path).stdout
    assert client.ask("/decode", seven) == (200, json.loads(printed) | {"path": "-"})
    assert client.ask("/decode", seven, numerals=1, grammar="isolated")[1]["text"] == "7"
    assert client.ask("/health") == (200, {"status": "ready"})


def test_refusals_give_the_cause(serve, seven):
    client = serve(upload_bytes=len(seven), audio_seconds=0.2)
    for (status, body), expected, cause in [
        (client.ask("/decode", b"hello"), 400, "not audio"),
        (client.ask("/decode", b""), 400, "empty"),
        (client.ask("/decode", seven), 413, "longer than"),
        (client.ask("/decode", seven + b"!"), 413, "over the limit"),
        (client.ask("/decode", iter([seven, b"!"])), 413, "over the limit"),
        (client.ask("/decode", b"x", {"Content-Encoding": "gzip"}), 415, "file itself"),
        (client.ask("/decode", b"x", grammar="grammars/pin4-6.gram"), 400, "no grammar"),
        (client.ask("/decode", b"x", gramar="pin4"), 400, "'grammar'"),
        (client.ask("/decode"), 405, "not allowed"),
        (client.ask("/stream"), 400, "WebSocket"),
        (client.ask("/static/../site.py"), 404, "not found"),
        (client.ask("/health", headers={"Host": "other.invalid"}), 403, "host"),
        (client.ask("/decode", b"x", {"Origin": "http://other.invalid"}), 403, "pages from"),
        (client.ask("/decode", b"x", {"Origin": "null"}), 403, "pages from"),
    ]:
        assert (status, cause in body["error"]) == (expected, True), body


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"host": ""}, {"names": ("a.invalid",)}, {"token": "short"}]
)
def test_reaching_beyond_loopback_needs_a_good_token(settings):
    with pytest.raises(InputError, match="token"):
        Settings(**settings)


def test_the_token_guards_both_routes(serve, seven):
    client = serve(TOKEN)
    assert client.ask("/decode", seven)[0] == client.ask("/model")[0] == 401
    assert client.ask("/decode", seven, {"Authorization": "Bearer wröng"})[0] == 401
    assert client.ask("/decode", seven, {"Authorization": f"Bearer {TOKEN}"})[0] == 200
    with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
        converse(client, ["end"])
    assert converse(client, ["end"], protocols=["hmmdigits", f"token.{TOKEN}"]) == ([], 1000)


def test_a_token_in_a_lone_subprotocol_is_not_logged(serve, caplog):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="400"):
        converse(serve(TOKEN), ["end"], protocols=[f"token.{TOKEN}"])
    assert TOKEN not in caplog.text


def test_a_stream_gives_partial_then_final_results(serve, clips):
    data = pcm16(clips["seven"].read().samples).tobytes()
    chunks = [data[at : at + 1001] for at in range(0, len(data), 1001)]
    replies, code = converse(serve(), [*chunks, "end"])
    assert (replies[0]["final"], replies[-1]["final"], replies[-1]["text"]) == (
        False,
        True,
        "seven",
    )
    assert code == 1000


def test_bad_streams_are_closed_with_the_cause(serve):
    client = serve(idle_seconds=0.2, message_bytes=1000)
    assert converse(client, ["hello"]) == ([{"error": 'send binary samples, then "end".'}], 1003)
    assert converse(client, [bytes(10)])[1] == 1008
    assert converse(client, [bytes(2000)])[1] == 1009
    for query, options in [("", {}), ("rate=5", {}), ("rate=8000", {"origin": "http://a.invalid"})]:
        with pytest.raises(aiohttp.WSServerHandshakeError, match=r"^4\d\d"):
            converse(client, [], query, **options)


def test_a_dropped_stream_frees_its_place(serve):
    client = serve(streams=1)

    async def crowd():
        async with aiohttp.ClientSession() as http:
            first = await http.ws_connect(f"{client.url}stream?rate=8000")
            with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
                await http.ws_connect(f"{client.url}stream?rate=8000")
            first.get_extra_info("socket").shutdown(socket.SHUT_RDWR)

    asyncio.run(crowd())
    client.ask("/health")
    assert converse(client, ["end"]) == ([], 1000)


def test_overload_gets_503_and_passes(serve, seven, monkeypatch):
    client, started, go = serve(jobs=1), threading.Event(), threading.Event()
    decode = Recognizer.decode
    monkeypatch.setattr(Recognizer, "decode", lambda *a: (started.set(), go.wait(), decode(*a))[2])
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.ask, "/decode", seven)
        started.wait(20)
        second = client.ask("/decode", seven)
        go.set()
    assert [first.result()[0], second[0], client.ask("/decode", seven)[0]] == [200, 503, 200]


def test_stalled_and_garbled_requests_are_ended_quietly(serve, seven, caplog):
    client = serve(idle_seconds=0.3)
    connect(client, HEAD + b"RIFF").close()
    habits = {b"": b"", HEAD[:30]: b"", HEAD + b"RIFF": b"408", bytes(range(256)): b"400"}
    connections = [connect(client, habit) for habit in habits]
    assert client.ask("/decode", seven)[1]["text"] == "seven"
    for connection, status in zip(connections, habits.values(), strict=True):
        with connection:
            assert connection.recv(99)[9:12] == status
    assert not caplog.records


def test_stalled_connections_give_way_when_the_server_is_full(serve):
    client = serve(connections=2)
    with connect(client), connect(client, HEAD):
        assert client.ask("/health")[0] == 503
        time.sleep(1.1)
        assert client.ask("/health")[0] == 200


def test_a_taken_port_is_explained(serve, run, model_file):
    done = run("serve", "-m", model_file, "--port", serve().port)
    assert done.returncode == 1
    assert "cannot listen" in done.stderr


def test_only_the_servers_very_own_origin_is_let_in(serve):
    client = serve()
    own = f"http://127.0.0.1:{client.port}"
    origins = (own, f"{own}0", f"{own}.other.invalid", own[:-1])
    statuses = [client.ask("/health", headers={"Origin": origin})[0] for origin in origins]
    assert statuses == [200, 403, 403, 403]
