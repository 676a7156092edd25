// The page of `hmmdigits record`.

import { $, ask, shortcut, tell } from "./common.js";
import { openMicrophone, wav } from "./microphone.js";

// A take stops by itself once a voice has been followed by a pause, to spare a second key press.
const PAUSE_SECONDS = 0.7, PHRASE_PAUSE_SECONDS = 1.5, LONGEST_SECONDS = 10;
const VOICE_BLOCKS = 3, DROP_DB = 15;
const METER_DB = 60, HOT = 0.95;

const say = (message) => tell($("status"), message);
let microphone, speaker, prompts; // A prompt gains `take` and `sound` when it is saved.
let at = 0; // The prompt that is shown.
let take = null; // The blocks being recorded, and their levels.
let refused = null; // A take that was not saved.
let saving = false;

const saved = () => prompts.filter((prompt) => prompt.take).length;

function render() {
  const prompt = prompts[at], done = saved(), busy = saving || !!take;
  $("word").textContent = prompt ? prompt.text : "Thank you";
  $("numeral").textContent = prompt ? prompt.numeral : `${done} saved`;
  $("count").textContent = `${Math.min(at + 1, prompts.length)} of ${prompts.length}`;
  Object.assign($("progress"), { max: prompts.length, value: done });
  $("record").textContent = take ? "Stop" : prompt ? "Record" : "Next speaker";
  $("record").classList.toggle("on", !!take);
  $("record").classList.toggle("mic", !!prompt);
  $("keep").hidden = !refused || refused.fault === "silent" || busy;
  $("keep").textContent = refused?.fault ? "Keep it anyway" : "Save again";
  $("play").disabled = busy || !(refused || done);
  $("retake").disabled = busy || !done || at < done;
}

function hear(samples) {
  const peak = samples.reduce((most, x) => Math.max(most, Math.abs(x)), 1e-6);
  const level = Math.round(100 * Math.max(0, 1 + 20 * Math.log10(peak) / METER_DB));
  $("level").style.setProperty("--level", `${level}%`);
  $("level").setAttribute("aria-valuenow", Math.min(level, 100));
  $("level").classList.toggle("hot", peak >= HOT);
  if (!take) return;
  take.blocks.push(samples);
  take.levels.push(10 * Math.log10(samples.reduce((sum, x) => sum + x * x, 1e-9)));
  const seconds = samples.length / microphone.rate;
  const pause = Math.round((prompts[at].text.includes(" ") ? PHRASE_PAUSE_SECONDS : PAUSE_SECONDS) / seconds);
  const voice = take.levels.slice(0, -pause).sort((a, b) => b - a)[VOICE_BLOCKS];
  const ended = voice > Math.max(...take.levels.slice(-pause)) + DROP_DB;
  if (ended || take.blocks.length * seconds >= LONGEST_SECONDS) finish();
}

function finish() {
  const sound = wav([...take.blocks, [0]], microphone.rate); // Never empty, even if stopped at once.
  take = null;
  save(sound);
}

async function save(sound, keep = false) {
  const prompt = prompts[at];
  const query = { speaker, text: prompt.text, keep: +keep, ...(prompt.take && { replace: prompt.take }) };
  [saving, refused] = [true, null];
  say("Saving…");
  render();
  try {
    Object.assign(prompt, { sound, take: (await ask("takes", query, sound)).take });
    at = saved();
    say(at < prompts.length ? `Saved “${prompt.text}”. Press Record for this one.` : "That is all of them.");
  } catch (error) {
    refused = { sound, fault: error.fault };
    say(error);
  }
  saving = false;
  render();
  $("record").focus();
}

$("record").onclick = () => {
  if (saving) return;
  if (take) return finish();
  if (!prompts[at]) return location.reload();
  [take, refused] = [{ blocks: [], levels: [] }, null];
  say("Say it now.");
  render();
};
$("keep").onclick = () => save(refused.sound, !!refused.fault);
$("play").onclick = () => {
  const player = new Audio(URL.createObjectURL((refused ?? prompts[saved() - 1]).sound));
  player.onended = () => URL.revokeObjectURL(player.src);
  player.play();
  $("record").focus();
};
$("retake").onclick = () => {
  [at, refused] = [saved() - 1, null];
  say("Press Record to say this one again.");
  render();
  $("record").focus();
};
$("who").onsubmit = async (event) => {
  event.preventDefault();
  $("who").inert = true;
  try {
    microphone ??= await openMicrophone(hear, (error) => {
      take = null;
      say(new Error(`${error.message} Reload the page to go on.`));
    });
    const plan = await ask("plan", { speaker: $("speaker").value });
    ({ speaker, prompts } = plan);
    $("name").textContent = speaker;
    [$("who").hidden, $("studio").hidden] = [true, false];
    const before = plan.recorded ? `Welcome back; ${plan.recorded} saved so far. ` : "";
    say(`${before}Press Record and say the word. It stops by itself.`);
    render();
    $("record").focus();
  } catch (error) {
    tell($("greeting"), error);
  }
  $("who").inert = false;
  $("speaker").focus();
};
shortcut("Space", $("record"));
shortcut("KeyP", $("play"));
shortcut("KeyR", $("retake"));
