// The page of `hmmdigits record`. The server judges every take, and says when its word has ended.

import { $, isolated, offer, returnFocusTo, shortcut, tell } from "./common.js";
import { MUTED, openMicrophone, peakOf, wav } from "./microphone.js";
import { ask, watch } from "./server.js";
import { lastSpeaker, leave, noteFinished, sitDown } from "./sitting.js";

// Each take is sent with the moments before it, which show the room's noise and a too early word.
const LEAD_SECONDS = { least: 0.3, most: 1.5 }; // The least lets a playback's echo die.
const ASK_SECONDS = 0.2; // How often the server is asked; it adds this much to the wait.
const LONGEST_SECONDS = 10; // With its lead, within the server's limit.
const LATE_STOP_MS = 700; // So soon after a take ends itself, a press was meant as Stop.
const TRAINING_MS = 250; // Between looks at the training's progress.
const METER_DB = 60, HOT = 0.95; // From a quiet room to nearly clipped.
const LONG_PROMPT = 12; // More letters than this do not fit a phone at the full size.

const say = (message) => tell($(plan ? "status" : "greeting"), message);
const seconds = (blocks) => blocks.length * (blocks[0]?.length ?? 0) / microphone.rate;
let microphone = null;
let plan = null; // Its prompts gain a `sound` when they are saved.
let state = "idle"; // Or opening, recording, saving, training.
let resting = false; // See LATE_STOP_MS.
let retaking = null; // The saved prompt that is to be said again.
let room = []; // The latest blocks while nothing is recorded or played.
let take = null; // The take in progress.
let refused = null; // A take that was not saved.
let player = null;

const prompt = () => retaking ?? plan.prompts.find((one) => !one.saved);
const last = () => plan.prompts.findLast((one) => one.saved);
const playable = () => (refused ?? last())?.sound;

function render() {
  const { prompts } = plan, shown = prompt(), done = prompts.filter((one) => one.saved).length;
  const idle = state === "idle", on = state === "recording" || state === "opening";
  $("word").textContent = shown ? shown.text : "Thank you";
  $("word").classList.toggle("long", !shown || shown.text.length > LONG_PROMPT);
  $("numeral").textContent = shown ? shown.numeral : `${done} saved`;
  $("count").textContent = `${shown ? prompts.indexOf(shown) + 1 : done} of ${prompts.length}`;
  if (state !== "training") Object.assign($("progress"), { max: prompts.length, value: done });
  $("record").textContent = on ? "Stop" : shown ? "Record" : "Train and try it";
  $("record").classList.toggle("on", on);
  $("record").classList.toggle("mic", !!shown);
  $("record").setAttribute("aria-disabled", resting || !(idle || on)); // It keeps the focus.
  $("keep").hidden = !idle || !refused || ![undefined, "clipped"].includes(refused.fault);
  $("keep").textContent = refused?.fault ? "Keep it anyway" : "Save again";
  $("play").disabled = !idle || !playable();
  $("play").textContent = player ? "Stop playing" : "Play last";
  $("retake").disabled = !idle || !done;
  $("retake").textContent = retaking ? "Cancel retake" : "Retake last";
  $("leave").disabled = !idle;
}

function enter(next, message) {
  state = next;
  if (message) say(message);
  render();
}

const invitation = () => (prompt() ? "Press Record and say the word. It stops by itself."
  : "That is all of them. You can now train a recogniser on these recordings, and speak to it.");

function showLevel(peak) {
  const level = Math.round(100 * Math.min(1, Math.max(0, 1 + 20 * Math.log10(peak) / METER_DB)));
  $("level").style.setProperty("--level", `${level}%`);
  $("level").setAttribute("aria-valuenow", level);
  $("level").classList.toggle("hot", peak >= HOT);
}

function hear(samples) {
  if (!microphone) return;
  showLevel(peakOf(samples));
  if (take) {
    take.blocks.push(samples);
    return seconds(take.blocks) >= LONGEST_SECONDS ? finish(true) : askIfEnded(take);
  }
  if (player) return;
  room.push(samples);
  if (seconds(room) > LEAD_SECONDS.most) room.shift();
  if (state === "opening") begin();
}

async function connectMicrophone() {
  microphone ??= await openMicrophone(hear, (error) => {
    microphone.close();
    [microphone, take, room] = [null, null, []];
    if (plan) enter(state === "recording" || state === "opening" ? "idle" : state, error);
  });
}

async function start() {
  stopPlaying();
  refused = null;
  enter("opening", "Wait…");
  try {
    await connectMicrophone();
    if (state === "opening") begin();
  } catch (error) {
    enter("idle", error);
  }
}

function begin() {
  if (seconds(room) < LEAD_SECONDS.least) return;
  [take, room] = [{ lead: room, blocks: [], asked: 0 }, []];
  enter("recording", "Say it now.");
}

/** What the server needs of a take, and the sound to play back. */
const packed = ({ lead, blocks }) => ({
  query: { text: prompt().text, lead: seconds(lead) },
  body: wav([...lead, ...blocks], microphone.rate),
  sound: wav(blocks, microphone.rate),
});

async function askIfEnded(mine) {
  if (mine.asking || seconds(mine.blocks) < mine.asked + ASK_SECONDS) return;
  Object.assign(mine, { asking: true, asked: seconds(mine.blocks) });
  const sent = packed(mine);
  try {
    const { status } = await ask("takes/ended", sent.query, sent.body);
    if (take !== mine) return;
    if (status === "ended") return finish(true, sent);
    mine.asking = false;
    askIfEnded(mine);
  } catch (error) {
    if (take !== mine) return;
    [refused, take] = [packed(mine), null];
    enter("idle", error);
  }
}

function finish(byItself, sent = packed(take)) {
  take = null;
  resting = byItself;
  if (byItself) setTimeout(() => { resting = false; render(); }, LATE_STOP_MS);
  save(sent);
}

async function save(sent, keep = false) {
  const mine = prompt();
  stopPlaying();
  refused = null;
  enter("saving", "Saving…");
  try {
    // The key names the take's file, so saving twice, or after a restart, still makes one take.
    await ask("takes", { ...sent.query, speaker: plan.speaker, take: mine.take, keep: +keep }, sent.body);
    Object.assign(mine, { saved: true, sound: sent.sound });
    retaking = null;
    if (!prompt()) noteFinished(plan);
    enter("idle", prompt() ? `Saved “${isolated(mine.text)}”. Press Record for this one.` : invitation());
  } catch (error) {
    refused = { ...sent, fault: error.fault };
    enter("idle", error.fault === "silent" && microphone?.muted ? new Error(MUTED) : error);
  }
}

function stopPlaying() {
  if (!player) return;
  player.pause();
  URL.revokeObjectURL(player.src);
  player = null;
  render();
}

function play() {
  if (player) return stopPlaying();
  const mine = new Audio(URL.createObjectURL(playable())), over = () => player === mine && stopPlaying();
  [player, room, mine.onended] = [mine, [], over];
  mine.play().catch(over);
  render();
}

function cancel() {
  stopPlaying();
  if (state === "recording" || state === "opening") {
    take = null;
    enter("idle", `Nothing was saved. ${invitation()}`);
  } else if (state === "idle" && retaking) {
    [retaking, refused] = [null, null];
    enter("idle", `The earlier take stays. ${invitation()}`);
  }
}

async function train() {
  stopPlaying();
  enter("training", "Training on everything that has been recorded…");
  try {
    let training = await ask("training", {}, new Blob());
    while (training.status === "training") {
      Object.assign($("progress"), { max: 1, value: training.share });
      await new Promise((resolve) => { setTimeout(resolve, TRAINING_MS); });
      training = await ask("training");
    }
    location.assign(`try${location.hash}`);
  } catch (error) {
    enter("idle", error);
  }
}

async function greet(name, openNow) {
  $("who").inert = true;
  try {
    const [answer] = await Promise.all([sitDown(name), openNow && connectMicrophone()]);
    plan = answer;
    $("name").textContent = plan.speaker;
    [$("who").hidden, $("studio").hidden, $("dock").hidden] = [true, false, false];
    const before = plan.recorded && prompt() ? `Welcome back; ${plan.recorded} saved so far. ` : "";
    enter("idle", before + invitation());
  } catch (error) {
    microphone?.close();
    microphone = null;
    say(error);
  }
  $("who").inert = false;
  $(plan ? "record" : "speaker").focus();
}

$("record").onclick = () => {
  if (state === "recording") return finish(false);
  if (state === "opening") return cancel();
  if (state === "idle" && !resting) return prompt() ? start() : train();
};
$("keep").onclick = () => save(refused, !!refused.fault);
$("play").onclick = play;
$("retake").onclick = () => {
  if (retaking) return cancel();
  [retaking, refused] = [last(), null];
  enter("idle", "Press Record to say this one again.");
};
$("leave").onclick = () => {
  leave();
  location.reload();
};
$("who").onsubmit = (event) => {
  event.preventDefault();
  greet($("speaker").value, true);
};
addEventListener("keydown", (event) => plan && event.code === "Escape" && cancel());
shortcut("Space", $("record"));
shortcut("KeyP", $("play"));
shortcut("KeyR", $("retake"));
returnFocusTo($("record"));
offer($("who"), $("speaker"));
watch("health", () => {}, (error) => {
  if (state === "idle") say(error ?? "The server is back. You can go on.");
});
if (lastSpeaker()) greet($("speaker").value = lastSpeaker(), false); // A microphone needs a press first.
