import asyncio
import http.client
import json
import threading
from contextlib import AsyncExitStack
from urllib.parse import urlencode, urlsplit

import pytest

from hmmdigits.server.recognition import recognition_site
from hmmdigits.server.recording import choose_prompts, recording_site
from hmmdigits.server.settings import Limits, Settings


class Client:
    def __init__(self, url):
        self.url, self.port = url, urlsplit(url).port

    def ask(self, path, body=None, headers=None, **query):
        """The status and the JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=20)
        try:
            method = "GET" if body is None else "POST"
            connection.request(method, f"{path}?{urlencode(query)}", body, headers or {})
            response = connection.getresponse()
            return response.status, json.load(response)
        finally:
            connection.close()


@pytest.fixture
def start():
    """Run sites on free loopback ports, in a thread, until the test ends."""
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def wait(job):
        return asyncio.run_coroutine_threadsafe(job, loop).result(20)

    yield lambda site: Client(wait(stack.enter_async_context(site.running())))
    wait(stack.aclose())
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def serve(start, recognizer):
    def serving(token=None, **limits):
        settings = Settings(port=0, token=token, limits=Limits(**limits))
        return start(recognition_site(recognizer, settings))

    return serving


@pytest.fixture
def record(start):
    def recording(folder, words, takes=2):
        return start(recording_site(folder, choose_prompts(None, [words]), takes, Settings(port=0)))

    return recording


@pytest.fixture(scope="session")
def clips(speech):
    """One synthetic voice's recording of each digit."""
    return {u.text: u for u in speech.only(speech.speakers[:1])}
