// The page of `hmmdigits serve`.

import { $, ask, connect, shortcut, tell } from "./common.js";
import { openMicrophone, pcm } from "./microphone.js";
import { Spectrogram } from "./spectrogram.js";

const GRAMMARS = { loop: "Any number of words", isolated: "One word", pin4: "A four-digit PIN" };
const LIVE_WORDS = 16, UNSURE = 0.7, BACKLOG_BYTES = 2 ** 21;

const picture = new Spectrogram($("picture"));
const numerals = new Map();
const say = (message) => tell($("status"), message);
const query = () => ($("grammar").value ? { grammar: $("grammar").value } : {});
let live = null; // The microphone and socket in use.
let turn = 0; // Counts sources, so that a late answer about an earlier one is ignored.

function tile({ word, label, confidence, partial }) {
  const part = (tag, textContent = "") => Object.assign(document.createElement(tag), { textContent });
  const item = part("li"), big = part("b", label), sure = `${Math.round(100 * confidence)}%`;
  big.classList.toggle("long", label.length > 3);
  item.classList.toggle("partial", partial);
  item.classList.toggle("unsure", confidence < UNSURE);
  item.style.setProperty("--sure", sure);
  item.title = `Confidence ${sure}`;
  item.append(big, part("bdi", label === word ? "" : word), part("i"), part("small", sure));
  return item;
}

function show(final, partial = []) {
  const words = [...final, ...partial].map((word, n) => (
    { ...word, label: numerals.get(word.word) ?? word.word, partial: n >= final.length }
  ));
  $("digits").replaceChildren(...words.map(tile));
  picture.mark(words);
}

function setLive(session) {
  live = session;
  $("listen").textContent = live ? "Stop" : "Start listening";
  $("listen").classList.toggle("on", !!live);
  $("grammar").disabled = !!live;
}

function stop(message = "Stopped.") {
  if (!live) return;
  live.microphone?.close();
  if (live.socket?.readyState === WebSocket.OPEN) live.socket.send("end");
  else live.socket?.close();
  setLive(null);
  say(message);
}

async function listen() {
  const session = {}, mine = ++turn, unsent = [];
  const fail = (error) => live === session && stop(error);
  let heard = [];
  setLive(session);
  say("Waiting for the microphone…");
  try {
    session.microphone = await openMicrophone((samples) => {
      if (!session.socket) return;
      picture.add(samples);
      unsent.push(pcm(samples));
      if (session.socket.readyState !== WebSocket.OPEN) return;
      unsent.splice(0).forEach((block) => session.socket.send(block));
      if (session.socket.bufferedAmount > BACKLOG_BYTES) fail(new Error("The connection is too slow."));
    }, fail);
  } catch (error) {
    return fail(error);
  }
  if (live !== session) return session.microphone.close();
  picture.start(session.microphone.rate);
  show([]);
  session.socket = connect("stream", { rate: Math.round(session.microphone.rate), ...query() });
  session.socket.onopen = () => say("Listening…");
  session.socket.onclose = () => fail(new Error("The server is busy, or the connection was lost. Try again."));
  session.socket.onmessage = (event) => {
    const update = JSON.parse(event.data);
    if (update.error) return fail(new Error(update.error));
    if (mine !== turn) return;
    if (!update.final) return show(heard, update.words);
    heard = [...heard, ...update.words].slice(-Math.max(LIVE_WORDS, update.words.length));
    show(heard);
    say(`Heard: ${update.text}`);
  };
}

async function open(file) {
  if (!file) return;
  stop();
  const mine = ++turn;
  say(`Reading ${file.name}…`);
  picture.start(16000);
  show([]);
  try {
    const result = await ask("decode", query(), file);
    // The server reads more formats than a browser does; the others get no picture.
    const sound = await new OfflineAudioContext(1, 1, 16000)
      .decodeAudioData(await file.arrayBuffer()).catch(() => null);
    if (mine !== turn) return;
    const samples = sound?.getChannelData(0) ?? [];
    const peak = samples.reduce((most, x) => Math.max(most, Math.abs(x)), 1e-4);
    picture.start(16000, sound?.duration ?? result.words.at(-1)?.end, peak);
    picture.add(samples);
    show(result.words);
    say(result.text ? `Heard in ${file.name}: ${result.text}` : `No words were heard in ${file.name}.`);
  } catch (error) {
    if (mine === turn) say(error);
  }
}

$("listen").onclick = () => (live ? stop() : listen());
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  open($("file").files[0]);
  $("file").value = "";
};
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop") open(event.dataTransfer.files[0]);
  });
}
shortcut("Space", $("listen"));

ask("model").then((model) => {
  model.words.forEach(({ word, numeral }) => numeral && numerals.set(word, numeral));
  const words = model.words.map(({ word }) => word)
    .sort((a, b) => (numerals.get(a) ?? a).localeCompare(numerals.get(b) ?? b, "en", { numeric: true }));
  $("known").textContent = `It knows ${words.slice(0, 14).join(", ")}${words.length > 14 ? ", …" : "."}`;
  $("grammar").append(...model.grammars.map((name) => new Option(GRAMMARS[name] ?? name, name)));
}, say);
