// The page of `hmmdigits serve`.

import { $, isolated, offer, returnFocusTo, shortcut, tell } from "./common.js";
import { MUTED, fromPcm, peakOf } from "./microphone.js";
import { Expected, forgetAll, grammarTitle, remember, showTiles } from "./results.js";
import { ask, watch } from "./server.js";
import { Session } from "./session.js";
import { Spectrogram } from "./spectrogram.js";

const PAUSE_SECONDS = 1.5; // The groups of one number are closer together than this.
const NAMED_WORDS = 14; // The digits and a few more fit two lines of a phone.
const NAME_LETTERS = 32; // Of a file in a message; the history has all of its name.
const READY = $("status").textContent, NOTHING = { final: false, words: [] };

const picture = new Spectrogram($("picture"));
const say = (message) => tell($("status"), message);
const named = (file) => isolated([...file].length > NAME_LETTERS ? `${[...file].slice(0, NAME_LETTERS).join("")}…` : file);
const query = () => ({ grammar: $("grammar").value, page: 1 });
const expectation = () => new Expected(model, $("grammar").value);
const sessions = new Set(); // Also those that have stopped, and wait for their last result.
let model = null;
let live = null; // The session that is listening.
let files = []; // Those last opened, while they are what the page shows.
let turn = 0; // Counts sources. A late result of an earlier one goes only into the history.

function announce(result, expected, source) {
  const text = result.numerals, verdict = expected.verdict(result), where = source ? ` in ${named(source)}` : "";
  if (!verdict) return say(`Heard${where}: ${isolated(text)}`);
  say(new Error(source ? `${named(source)}: ${verdict}` : `${verdict} Say it again.`));
}

function setLive(session) {
  live = session;
  $("listen").textContent = live ? "Stop" : "Start listening";
  $("listen").classList.toggle("on", !!live);
}

function stop() {
  if (!live) return;
  live.stop();
  setLive(null);
  say("Stopped.");
}

function listen() {
  const mine = ++turn, expected = expectation(), current = () => mine === turn;
  let unfinished = null, muted = false;

  function finish(result) {
    const begun = !result.words.length && unfinished ? unfinished.numerals : "";
    unfinished = null;
    remember(result.status, result.numerals || begun, expected.verdict(result));
    if (!current()) return;
    picture.mark(showTiles(result, expected));
    announce(result, expected);
  }

  /** Half a PIN is taken back; the history says so. */
  function takeBack() {
    const half = unfinished && expected.awaited(unfinished);
    if (half) finish({ status: "no-match", words: [], numerals: "" });
    else if (unfinished && current()) picture.mark(showTiles(NOTHING, expected));
    unfinished = null;
  }

  const session = new Session({ ...query(), pause: PAUSE_SECONDS }, {
    open(rate) {
      picture.start(rate);
      say("Listening…");
    },
    samples(samples) {
      if (!current()) return;
      picture.add(samples);
      if (session.microphone.muted === muted || live !== session) return;
      muted = !muted;
      say(muted ? new Error(MUTED) : "Listening…");
    },
    update(update) {
      if (update.final) return finish(update);
      if (!update.words.length) return takeBack();
      unfinished = update;
      if (!current()) return;
      picture.mark(showTiles(update, expected));
      if (live === session) say(expected.stillAwaited(update) || "Listening…");
    },
    end(error) {
      sessions.delete(session);
      if (error && unfinished) remember("error", unfinished.numerals, "This was cut off, and not checked.");
      else takeBack();
      if (live === session) setLive(null);
      if (error && current()) say(error);
    },
  });
  files = [];
  sessions.add(session);
  setLive(session);
  say("Waiting for the microphone…");
}

/** The server's refusal of a file, in the words of someone who uses a page. */
function explained(error, file) {
  const { bytes, seconds } = model.limits;
  if (error.code === 413) {
    return file.size > bytes
      ? `This file is too large; the most is ${Math.floor(bytes / 2 ** 20)} MB. Open a shorter part of it, or save it as MP3.`
      : `This recording is too long; the most is ${seconds} seconds. Open a shorter part of it.`;
  }
  if (error.code === 501) {
    return "This server cannot read M4A or WebM yet. Save the recording as WAV or MP3, or ask whoever runs the "
      + "server to install its “media” extra.";
  }
  if (error.message.includes("--channel")) {
    return "This recording has a different speaker on each channel. Save one channel as a file, and open that.";
  }
  return error.message.charAt(0).toUpperCase() + error.message.slice(1);
}

async function decode(file) {
  if (file.isFolder) throw new Error("This is a folder. Open it, and drop the recordings that are in it.");
  if (file.size > model.limits.bytes) throw Object.assign(new Error(), { code: 413 });
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error("This cannot be read. It may be a folder, or it may have been moved. Open the recording again.");
  });
  return ask("decode", query(), new Blob([bytes]));
}

async function open(chosen) {
  if (!chosen.length) return say(new Error("That was not a file. Drop a recording from your computer."));
  if (!await reachable()) return;
  stop();
  const mine = ++turn, expected = expectation();
  files = chosen;
  for (const file of chosen) {
    say(`Reading ${named(file.name)}…`);
    picture.start(8000);
    showTiles(NOTHING, expected);
    try {
      const result = await decode(file);
      remember(result.status, result.numerals, expected.verdict(result), file.name);
      if (mine !== turn) return;
      const samples = fromPcm(result.sound.samples), { rate } = result.sound;
      picture.start(rate, samples.length / rate, peakOf(samples) || undefined);
      picture.add(samples);
      picture.mark(showTiles(result, expected, true));
      announce(result, expected, file.name);
    } catch (error) {
      if (mine !== turn) return;
      remember("error", "", explained(error, file), file.name);
      say(new Error(`${named(file.name)}: ${explained(error, file)}`));
      if (watcher.trouble) return;
    }
  }
  if (chosen.length > 1) say(`Opened ${chosen.length} files. Each has its result in the history; the last is shown.`);
}

/** The grammar or the model has changed, so what is on show must be heard again. */
function again() {
  if (files.length) return open(files);
  if (!live) return;
  stop();
  listen();
}

function follow(latest) {
  if (latest.id === model?.id) return;
  const first = !model, chosen = $("grammar").value !== model?.grammars[0] && $("grammar").value;
  model = latest;
  const order = ({ word, numeral }) => numeral ?? word;
  const words = [...model.words].sort((a, b) => order(a).localeCompare(order(b), "en", { numeric: true }));
  const known = words.slice(0, NAMED_WORDS).map(({ word }) => word).join(", ");
  $("known").textContent = `It knows ${isolated(known)}${words.length > NAMED_WORDS ? " and more." : "."}`;
  $("grammar").replaceChildren(...model.grammars.map((name) => new Option(grammarTitle(name), name)));
  if (model.grammars.includes(chosen)) $("grammar").value = chosen;
  if (!first) again();
}

const watcher = watch("model", follow, (error) => {
  if (error?.code === 503 && sessions.size) return; // A stream that has its place is not affected.
  if (error) sessions.forEach((session) => session.end(error));
  say(error ?? READY);
});

/** Whether the server can be used. If not, the page says why, and opens no microphone. */
async function reachable() {
  if (watcher.trouble) say(watcher.trouble);
  if (!model || watcher.trouble) await watcher.now();
  return !watcher.trouble;
}

$("listen").onclick = async () => {
  if (live) return stop();
  if (await reachable() && !live) listen();
};
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) open([...$("file").files]);
  $("file").value = "";
};
$("grammar").onchange = again;
$("clear").onclick = forgetAll;
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name !== "drop") return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    open(items.map((item) => Object.assign(item.getAsFile(), { isFolder: item.webkitGetAsEntry()?.isDirectory })));
  });
}
shortcut("Space", $("listen"));
returnFocusTo($("listen"));
offer($("dock"), $("listen"));
if (location.pathname.endsWith("/try")) { // `hmmdigits record` has just trained this recogniser.
  $("back").href = `./${location.hash}`;
  $("trained").hidden = false;
}
