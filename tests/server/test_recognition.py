import asyncio
import json
import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from urllib.request import urlopen

import aiohttp
import pytest

from hmmdigits import InputError, Recognizer
from hmmdigits.audio.sound import pcm16
from hmmdigits.recognizer.stream import Stream
from hmmdigits.server.server_settings import ServerSettings
from hmmdigits.server.site import Site
from tests.server.sounds import RATE, g711, pcm, wav

TOKEN = "a-token-for-the-tests"
HEAD = b"POST /decode HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\n"


@pytest.fixture
def seven(clips):
    return clips["seven"].path.read_bytes()


def converse(client, messages, query="rate=16000", **options):
    return client.converse(f"stream?{query}", messages, **options)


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
        (client.ask("/decode", b"x", grammar="( one | "), 400, "line 1"),
        (client.ask("/decode", b"x", grammar="pin4", phrase="one"), 400, "not both"),
        (client.ask("/decode", b"x", phrase="banana"), 400, "cannot say 'banana'"),
        (client.ask("/decode", b"x", grammar="pin999"), 413, "limits"),
        (client.ask("/decode", b"x", nbest=21), 400, "from 1 to 20"),
        (client.ask("/decode", b"x", min_confidence="nan"), 400, "from 0 to 1"),
        (client.ask("/decode", b"x", encoding="mp3"), 400, "not an encoding"),
        (client.ask("/decode", b"x", encoding="s16le"), 400, "sample rate"),
        (client.ask("/decode", bytes(2000), encoding="alaw"), 413, "longer than"),
        (client.ask("/decode"), 405, "not allowed"),
        (client.ask("/stream"), 400, "WebSocket"),
        (client.ask("/static/../site.py"), 404, "not found"),
        (client.ask("/health", headers={"Host": "other.invalid"}), 403, "host"),
        (client.ask("/decode", b"x", {"Origin": "http://other.invalid"}), 403, "pages from"),
        (client.ask("/decode", b"x", {"Origin": "null"}), 403, "pages from"),
    ]:
        assert (status, body["status"], cause in body["error"]) == (expected, "error", True), body


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"host": ""}, {"names": ("a.invalid",)}, {"token": "short"}]
)
def test_reaching_beyond_loopback_needs_a_good_token(settings):
    with pytest.raises(InputError, match="token"):
        ServerSettings(**settings)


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
    client = serve(idle_seconds=1, message_bytes=1000)
    refusal = {"status": "error", "error": 'send binary samples, then "end".'}
    assert converse(client, ["hello"]) == ([refusal], 1003)
    assert converse(client, [bytes(10)])[1] == 1008
    assert converse(client, [bytes(2000)])[1] == 1009
    for query, options in [("", {}), ("rate=5", {}), ("rate=8000", {"origin": "http://a.invalid"})]:
        with pytest.raises(aiohttp.WSServerHandshakeError, match=r"^4\d\d"):
            converse(client, [], query, **options)


def test_a_slow_server_does_not_call_its_client_idle(serve, monkeypatch):
    monkeypatch.setattr(Stream, "feed", lambda *_: time.sleep(1.2) or [])
    assert converse(serve(idle_seconds=1), [bytes(2), "end"]) == ([], 1000)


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
    client = serve(idle_seconds=1)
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


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs `openssl` on PATH")
def test_the_manuals_certificate_is_one_that_phones_accept(start, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/server.md").read_text("utf-8")
    script = re.search(r"^openssl .*?^rm .*?$", manual, re.DOTALL | re.MULTILINE)[0]
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, capture_output=True)
    files = {"certificate": tmp_path / "cert.pem", "key": tmp_path / "key.pem"}
    client = start(Site(ServerSettings(port=0, **files), "listen.html"))
    trust = ssl.create_default_context(cafile=tmp_path / "authority.crt")
    trust.hostname_checks_common_name = False
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    with trust.wrap_socket(connect(client), server_hostname="desk.local") as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert connection.recv(99).startswith(b"HTTP/1.1 200")
    shown = subprocess.check_output(["openssl", "x509", "-text", "-in", files["certificate"]])
    assert b"TLS Web Server Authentication" in shown


def test_only_the_servers_very_own_origin_is_let_in(serve):
    client = serve()
    own = f"http://127.0.0.1:{client.port}"
    origins = (own, f"{own}0", f"{own}.other.invalid", own[:-1])
    statuses = [client.ask("/health", headers={"Origin": origin})[0] for origin in origins]
    assert statuses == [200, 403, 403, 403]


def test_an_allowed_origin_may_ask_and_read(serve, seven):
    client = serve(TOKEN, origins=("HTTP://Localhost:3000/", "https://a.invalid:443"))
    for origin in ("http://localhost:3000", "https://a.invalid"):
        assert client.ask("/decode", None, {"Origin": origin}, "OPTIONS")[0] == 204
        assert "Authorization" in client.headers["Access-Control-Allow-Headers"]
        assert client.ask("/decode", seven, {"Origin": origin})[0] == 401
        assert client.headers["Access-Control-Allow-Origin"] == origin
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        assert converse(client, ["end"], origin=origin, headers=bearer)[1] == 1000
    assert client.ask("/decode", None, {"Origin": "http://localhost:300"}, "OPTIONS")[0] == 403
    assert "Access-Control-Allow-Origin" not in client.headers
    for origin in ("*", "null", "localhost:3000", "http://localhost/page.html"):
        with pytest.raises(InputError, match="not an origin"):
            ServerSettings(origins=(origin,))


def test_a_request_brings_its_own_grammar_and_settings(serve, voice):
    client, sound = serve(model=voice.model), wav(voice.say("four two"))
    jsgf = "#JSGF V1.0;\ngrammar g;\npublic <g> = (four | five) (two | six);"
    many = [f"{n:03}" for n in range(1000)] + ["42"]
    for query in ({"grammar": "( four ( two | six ) )"}, {"grammar": jsgf}, {"phrase": many}):
        answer = client.ask("/decode", sound, **query)[1]
        assert (answer["status"], answer["text"]) == ("ok", "four two")
    forced = client.ask("/decode", sound, phrase=["five six"], min_confidence=0)[1]
    assert forced["text"] == "five six"
    others = client.ask("/decode", sound, nbest=3, numerals=1)[1]["alternatives"]
    assert others[0]["text"] == "42" and len({other["score"] for other in others}) == 3


@pytest.mark.parametrize("encoding", ["mulaw", "alaw"])
def test_telephone_samples_need_only_their_encoding(serve, voice, encoding):
    client, data = serve(model=voice.model), g711(voice.say("four two"), encoding)
    assert client.ask("/decode", data, encoding=encoding)[1]["text"] == "four two"
    replies, _ = converse(client, [data[:777], data[777:], "end"], f"encoding={encoding}&pause=1")
    assert [reply["text"] for reply in replies if reply["final"]] == ["four two"]


def test_a_pause_joins_the_groups_of_a_number_but_not_two_pins(serve, voice):
    def finals(text, query):
        messages = [pcm(voice.say(text)), "end"]
        replies, _ = converse(client, messages, f"rate={RATE}&numerals=1&{query}")
        return [reply for reply in replies if reply["final"]]

    client, groups = serve(model=voice.model), "four two .6 three one 3 zero"
    assert [final["text"] for final in finals(groups, "pause=1")] == ["4231", "0"]
    pins = finals("four two three one .6 zero one two three", "pause=1&grammar=pin4")
    assert [final["text"] for final in pins] == ["4231", "0123"]
    last = finals(groups, "pause=1&nbest=3")[-1]
    best = last["alternatives"][0]
    assert (len(last["alternatives"]), best["text"]) == (3, "0")
    assert best["words"][0]["start"] == pytest.approx(last["words"][0]["start"], abs=0.1)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on open files")
def test_more_idle_connections_than_files_neither_hang_it_nor_fill_its_log(tmp_path):
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256));"
        "from hmmdigits.server.site import ServerSettings, Site;"
        "Site(ServerSettings(port=0), 'listen.html').run(lambda url: print(url, flush=True))"
    )
    log = tmp_path / "log"
    with ExitStack() as stack:
        options = {"stdout": subprocess.PIPE, "stderr": stack.enter_context(log.open("w"))}
        server = stack.enter_context(subprocess.Popen([sys.executable, "-c", program], **options))
        stack.callback(server.terminate)
        url = server.stdout.readline().decode().strip()
        address = SimpleNamespace(port=int(re.findall(r"\d+", url)[-1]))
        idle = [stack.enter_context(connect(address)) for _ in range(270)]
        assert idle[-1].recv(1) == b""  # It has been seen, and there was no file to spare for it.
        time.sleep(1.1)  # After a second, an idle connection gives way.
        assert json.load(urlopen(f"{url}health", timeout=10)) == {"status": "ready"}
    assert not log.read_text()
