"""What a person does to the pages."""

from base64 import b64encode

import numpy as np

from tests.browsers import expect

_DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, data, copies] of files) {
        const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
        dataTransfer.items.add(new File(Array(copies).fill(bytes), name));
    }
    dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
}"""
_IN_VIEW = """element => {
    const box = element.getBoundingClientRect();
    const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    return box.top >= 0 && box.bottom <= innerHeight && element.contains(top);
}"""


class Visitor:
    def __init__(self, page, voice):
        self.page, self.voice = page, voice

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def reads(self, text, selector="#status"):
        expect(self[selector]).to_contain_text(text)

    def sees(self, *selectors):
        return all(self[selector].evaluate(_IN_VIEW) for selector in selectors)

    def press(self, key):
        self.page.keyboard.press(key)

    def until(self, condition):
        """Wait for a JavaScript expression to hold."""
        self.page.evaluate(
            f"async () => {{ const end = Date.now() + 90000; while (!({condition})) {{"
            "if (Date.now() > end) throw new Error('It never held.');"
            "await new Promise(requestAnimationFrame); } }"
        )

    def play(self, samples):
        data = b64encode(np.asarray(samples, "<f4").tobytes()).decode()
        self.page.evaluate("data => test.play(data)", data)

    def say(self, text, **pauses):
        self.play(self.voice.say(text, **pauses))

    def drop(self, files, copies=1):
        listed = [[name, b64encode(data).decode(), copies] for name, data in files.items()]
        self.page.evaluate(_DROP, listed)

    def skip(self, seconds):
        self.page.evaluate("most => test.skip(most)", 1000 * seconds)

    def waits_out_a_hang(self):
        """Two seconds until the page asks, and five for the answer."""
        self.skip(2)
        self.until("[...test.timers.values()].some(({ delay }) => delay >= 5000)")
        self.skip(5)

    def controls_before(self, script):
        """Reload on a line that holds a script back, and count the controls on show meanwhile."""
        counts = []

        def delay(route):
            self["footer"].wait_for()
            counts.append(self["button:visible, input:visible"].count())
            route.continue_()

        self.page.route(f"**/{script}", delay, times=1)
        self.page.reload()
        return counts[0]

    def starts(self):
        self.press("Space")
        self.reads("Listening")

    def sits_down(self, name="Asha"):
        self["#speaker"].fill(name)
        self.press("Enter")
        expect(self["#record"]).to_be_focused()

    def records(self, samples=None):
        """Press Record in a quiet room, and make a sound: by default, the prompt."""
        self.skip(1)
        self.press("Space")
        self.until("test.port?.onmessage")
        if self["#status"].inner_text() != "Say it now.":
            self.play(self.voice.room(0.4))
        self.reads("Say it now.")
        self.play(self.voice.say(self["#word"].inner_text()) if samples is None else samples)
        self.until("document.getElementById('status').textContent !== 'Saving…'")
