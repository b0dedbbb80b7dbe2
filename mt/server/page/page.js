// The page: a text is translated when its writer pauses.

import { Correcting } from "./correcting.js";
import { showAlternatives, showMatch, showWarnings } from "./details.js";
import { acceptDocuments } from "./documents.js";
import { byId, recall, remember } from "./dom.js";
import { Languages } from "./languages.js";
import { get, post } from "./server.js";
import { Words } from "./words.js";

const PAUSE_MS = 300;
const RETRY_MS = 3000;
const NEAR_LIMIT = 0.8; // Above this share of the limit, the number of characters is shown.
const NOTHING = { versions: [{ text: "", links: [] }], warnings: [] };

const source = byId("source");
const words = new Words();
let settings, languages, correcting;
let timer;
let latest = new AbortController(); // controls the only request whose answer may be shown
let shown = null; // what was asked, and the text that is shown as its translation

function schedule(work, delay) {
  clearTimeout(timer);
  timer = setTimeout(work, delay);
}

function onEdit(delay) {
  remember("text", source.value);
  words.setSource(source.value);
  if (!settings) return;
  latest.abort();
  setStale(true);
  const count = [...source.value].length;
  const most = settings.most_characters;
  byId("count").textContent = count > NEAR_LIMIT * most ? `${count.toLocaleString()} of ${most.toLocaleString()}` : "";
  for (const node of [source, byId("backdrop")]) languages.label(node, languages.direction.source);
  schedule(translate, delay);
}

async function translate() {
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  const asked = { q: source.value, ...languages.direction };
  let answer;
  try {
    answer = asked.q.trim() ? await post("page/translate", asked, signal) : NOTHING;
  } catch (refusal) {
    if (!signal.aborted) showProblem(refusal, translate);
    return;
  }
  if (signal.aborted) return;
  byId("problem").hidden = true;
  languages.detected = answer.source;
  show({ ...asked, source: answer.source }, answer, answer.versions[0]);
}

function show(asked, answer, version, note = "") {
  const label = (node) => languages.label(node, asked.target);
  const isBest = version === answer.versions[0];
  if (isBest && answer.is_from_memory) note = "From the translation memory.";
  if (asked.source === asked.target) note = "The text seems to be in this language already.";
  shown = { asked, text: version.text };
  label(byId("translation"));
  words.show(version, note);
  showWarnings(isBest ? answer.warnings : []);
  showMatch(answer.match);
  showAlternatives(answer.versions.filter((other) => other !== version), label, (other) => {
    show(asked, answer, other, other === answer.versions[0] ? "" : "An alternative, which has not been checked.");
    byId("translation").focus();
  });
  setStale(false);
}

// An old translation stays visible until the new one comes, but is marked as out of date.
function setStale(isStale) {
  for (const id of ["result", "details"]) byId(id).classList.toggle("stale", isStale);
  byId("details").inert = isStale;
  byId("copy").disabled = byId("correct").disabled = isStale || !shown.text;
}

function showProblem(refusal, retry) {
  const comfort = refusal.isPassing ? " Your text is kept, and the page will keep trying." : "";
  byId("problem").hidden = false;
  byId("problem-text").textContent = refusal.message + comfort;
  byId("retry").hidden = !refusal.isPassing;
  byId("retry").onclick = () => schedule(retry, 0);
  if (refusal.needsKey) byId("key-form").hidden = false;
  if (refusal.isPassing) schedule(retry, RETRY_MS);
}

function swap() {
  if (!byId("copy").disabled) source.value = shown.text;
  onEdit(0);
}

async function copy() {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(shown.text);
  } else { // as on a page without HTTPS
    getSelection().selectAllChildren(byId("translation"));
    if (!document.execCommand("copy")) throw new Error("refused");
  }
}

function onCorrected(correction) {
  if (correction && correction.asked === shown.asked && !byId("copy").disabled) {
    show(correction.asked, NOTHING, { text: correction.text, links: [] }, correction.note);
  }
  byId("correct").focus();
}

async function start() {
  try {
    settings = await get("page/settings");
  } catch (refusal) {
    showProblem(refusal, start);
    return;
  }
  languages = new Languages(settings.languages, () => onEdit(0), swap);
  correcting = new Correcting(settings.keeps_corrections, onCorrected);
  acceptDocuments(settings, languages);
  byId("key-form").hidden = !settings.needs_key || Boolean(recall("key"));
  onEdit(0);
}

source.value ||= recall("text");
source.addEventListener("input", () => onEdit(PAUSE_MS));
byId("copy").addEventListener("click", () => {
  copy().then(() => (words.note = "Copied."), () => (words.note = "The browser did not let the page copy it."));
});
byId("correct").addEventListener("click", () => {
  languages.label(byId("correction"), shown.asked.target);
  correcting.begin(shown.asked, shown.text);
});
byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  remember("key", byId("key").value.trim());
  event.target.hidden = true;
  source.focus();
  onEdit(0);
});
start();
