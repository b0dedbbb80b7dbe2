// The reader's text. When typing pauses, it is split into sentences, and those that are new are translated.

import { byId } from "./dom.js";
import { get, post } from "./server.js";
import { AUTO, direction, isCurrent, needsKey, rowsOf, state, targetsOf, translation, update } from "./state.js";

const PAUSE_MS = 300;
const RETRY_MS = 3000;
const GROUP_CHARACTERS = 1000; // in one request: enough for an efficient batch, and few enough to come soon

let timer;
let work = new AbortController();

// Give up the requests for the old text, and begin again after a delay.
export function restart(delay = 0) {
  clearTimeout(timer);
  work.abort();
  work = new AbortController();
  const { signal } = work;
  timer = setTimeout(() => translate(signal).catch((refusal) => signal.aborted || report(refusal)), delay);
}

function report(refusal) {
  update({ problem: refusal.isAboutKey ? null : refusal, wantsSwap: false });
  if (refusal.isPassing) restart(RETRY_MS);
}

// The old sentences stay on the screen until the first new one is translated.
async function translate(signal) {
  if (!state.settings) {
    update({ settings: await get("page/settings", signal), problem: null });
    byId(needsKey() ? "key" : "source").focus();
  }
  if (needsKey()) return;
  const asked = { q: state.text, ...direction() };
  const split = { asked, ...(asked.q.trim() ? await post("page/split", asked, signal) : {}) };
  const missing = rowsOf(split).filter((row) => !row.answer);
  let most = 1; // The first sentence comes alone, so that something appears at once.
  do {
    const group = takeGroup(missing, most);
    const fields = { q: group.map((row) => row.sentence), source: split.language, target: asked.target };
    const found = group.length ? await post("page/translate", fields, signal) : [];
    const answers = Object.fromEntries(rowsOf(split).map((row) => [row.key, row.answer]));
    group.forEach((row, place) => (answers[row.key] = found[place]));
    update({ split, answers, problem: null });
    most *= 2;
  } while (missing.length);
  if (state.wantsSwap) swapNow();
}

function takeGroup(rows, most) {
  let count = 0;
  for (let size = 0; count < Math.min(most, rows.length) && size < GROUP_CHARACTERS; count++) {
    size += rows[count].sentence.length;
  }
  return rows.splice(0, count);
}

function change(changes, delay) {
  update({ ...changes, wantsSwap: false, pointed: null, copyNote: "" });
  restart(delay);
}

export const type = (text) => change({ text, isTyped: true }, PAUSE_MS);

// The target is remembered while the reader passes through sources that do not lead to it.
export const chooseLanguage = (side, code) => change({ target: state.target || direction().target, [side]: code });

// Return the language of the text, if it was chosen or is detected.
export function textLanguage() {
  const { source } = direction();
  if (source !== AUTO) return source;
  return isCurrent(state.split) ? state.split.language : undefined;
}

// Swapping

export const canSwap = () => targetsOf(direction().target).includes(textLanguage());

// Swapping twice brings the typed text back, instead of the translation of its translation.
export function swap() {
  const last = state.earlier.at(-1);
  if (!state.isTyped && last?.target === direction().source) bringBack(last);
  else if (state.text.trim() && translation() === null) update({ wantsSwap: !state.wantsSwap });
  else swapNow();
}

function swapNow() {
  replaceText({ text: translation() ?? "", source: direction().target, target: textLanguage(), isTyped: false });
}

export function bringBack(entry) {
  forget(entry);
  replaceText({ ...entry, isTyped: true });
}

export const forget = (entry) => update({ earlier: state.earlier.filter((other) => other !== entry) });

function replaceText(next) {
  const typed = state.isTyped && state.text.trim() ? [{ text: state.text, ...direction() }] : [];
  change({ ...next, earlier: [...state.earlier, ...typed] });
}

export async function copy() {
  const text = translation();
  let isCopied;
  if (navigator.clipboard) {
    isCopied = await navigator.clipboard.writeText(text).then(() => true, () => false);
  } else { // as on a page without HTTPS
    document.oncopy = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    isCopied = document.execCommand("copy");
    document.oncopy = null;
  }
  update({ copyNote: isCopied ? "Copied." : "The browser did not let the page copy it." });
}
