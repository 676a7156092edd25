import asyncio
import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import aiohttp
import numpy as np
import pytest

from hmmdigits import Corpus, train
from hmmdigits.audio.read import read_audio
from hmmdigits.audio.sound import Audio
from hmmdigits.server.recognition import recognition_site
from hmmdigits.server.recording import choose_prompts, recording_site
from hmmdigits.server.server_settings import Limits, ServerSettings
from tests.browsers import PHONE, launched
from tests.server.sounds import RATE, Voice
from tests.server.visitor import Visitor


class Client:
    """Of a site that runs on loopback, in a thread."""

    def __init__(self, site):
        self._loop, self._stack = asyncio.new_event_loop(), AsyncExitStack()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._going = threading.Event()
        self.url = self._wait(self._stack.enter_async_context(site.running()))
        self.port = urlsplit(self.url).port

    def _wait(self, job):
        return asyncio.run_coroutine_threadsafe(job, self._loop).result(60)

    def hang(self):
        """From now on the server does nothing at all."""
        hung = threading.Event()
        self._loop.call_soon_threadsafe(lambda: (hung.set(), self._going.wait()))
        hung.wait()

    def stop(self):
        self._going.set()
        if not self._loop.is_closed():
            self._wait(self._stack.aclose())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def ask(self, path, body=None, headers=None, method=None, **query):
        """The status and the JSON. The answer's headers are then in `headers`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            method = method or ("GET" if body is None else "POST")
            connection.request(method, f"{path}?{urlencode(query, True)}", body, headers or {})
            response = connection.getresponse()
            self.headers = response.headers
            return response.status, json.loads(response.read() or "null")
        finally:
            connection.close()

    def converse(self, path, messages, **options):
        """What a WebSocket sends until it closes, and its close code."""

        async def talk():
            async with aiohttp.ClientSession() as http:
                socket = await http.ws_connect(self.url + path, **options)
                for message in messages:
                    text = isinstance(message, str)
                    await (socket.send_str if text else socket.send_bytes)(message)
                return [reply.json() async for reply in socket], socket.close_code

        with ThreadPoolExecutor(1) as pool:  # Playwright may have this thread's event loop.
            return pool.submit(asyncio.run, asyncio.wait_for(talk(), 60)).result()


@pytest.fixture
def start():
    """Run sites until the test ends."""
    clients = []
    yield lambda site: clients.append(Client(site)) or clients[-1]
    for client in clients:
        client.stop()


@pytest.fixture
def serve(start, request):
    def serving(token=None, model=None, port=0, origins=(), **limits):
        settings = ServerSettings(port=port, token=token, limits=Limits(**limits), origins=origins)
        return start(recognition_site(model or request.getfixturevalue("recognizer"), settings))

    return serving


@pytest.fixture
def record(start):
    def recording(folder, words, takes=2, port=0):
        prompts = choose_prompts(None, [words])
        return start(recording_site(folder, prompts, takes, ServerSettings(port=port)))

    return recording


@pytest.fixture(scope="session")
def clips(speech):
    """One synthetic voice's recording of each digit."""
    return {u.text: u for u in speech.only(speech.speakers[:1])}


@pytest.fixture(scope="session")
def voice(request):
    """Real speech in a real room where there is data, and otherwise synthetic speech in hiss.

    Its model seldom doubts, so that no test hangs on the exact value of a confidence.
    """
    try:
        corpora = request.getfixturevalue("data") / "corpora"
    except pytest.skip.Exception:
        hiss = Audio.from_array(np.random.default_rng(0).normal(0, 0.1, 5 * RATE), RATE)
        clips, model = map(request.getfixturevalue, ("clips", "judged"))
        return Voice(clips.values(), hiss, model.using(min_confidence=0.2))
    said = Corpus.load(corpora / "fsdd/test.tsv").only(["jackson"])
    rain = read_audio(corpora / "noise/audio/rain.flac")
    return Voice(said, rain, train(said).using(min_confidence=0.2))


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """One tab for all of a file's tests, and the file that is Chromium's real microphone."""
    microphone = tmp_path_factory.mktemp("microphone") / "microphone.wav"
    with launched(microphone) as browser:
        page = browser.new_page(viewport=PHONE)
        page.add_init_script(path=Path(__file__).with_name("stand_ins.js"))
        yield page, microphone


@pytest.fixture
def visit(tab, voice, start):  # After `start`, so that the page leaves before its servers do.
    """Open a page on a phone's screen. It must not fail, overflow or call on other hosts."""
    page, faults = tab[0], []
    own = ("http://127.0.0.1:", "blob:")
    watchers = {  # Firefox counts a refused WebSocket as a page's error.
        "pageerror": lambda error: "ws://" in error.message or faults.append(error),
        "request": lambda request: request.url.startswith(own) or faults.append(request.url),
    }
    for event, watcher in watchers.items():
        page.on(event, watcher)

    def opened(url):
        page.goto(url)
        return Visitor(page, voice)

    yield opened
    width = page.evaluate("() => (sessionStorage.clear(), document.documentElement.scrollWidth)")
    for event, watcher in watchers.items():
        page.remove_listener(event, watcher)
    page.unroute_all(behavior="ignoreErrors")
    page.goto("about:blank")
    assert width <= PHONE["width"] and not faults
