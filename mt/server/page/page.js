// The screen, as a function of the state.

import { documentsView, isUnfinished, onDrag, translateNextFile } from "./documents.js";
import { button, byId, draw, h } from "./dom.js";
import { sentenceView, strayDraftViews } from "./sentences.js";
import { post } from "./server.js";
import {
  AUTO, direction, isCurrent, languageOf, needsKey, restore, rowsOf, sources, state, targetsOf, translation, update,
  written,
} from "./state.js";
import { bringBack, canSwap, chooseLanguage, copy, forget, restart, swap, textLanguage, type } from "./text.js";
import { spokenSource } from "./words.js";

const NEAR_LIMIT = 0.8; // Above this share of the limit, the number of characters is shown.

function pageView() {
  return [
    h("div", { id: "notices" }, needsKey() && keyView(), problemView()),
    state.settings && h("div", { class: "panes" },
      h("div", { class: "column" }, sourceView(), documentsView()),
      resultView(),
    ),
  ];
}

function keyView() {
  return h("form", { class: "notice", onsubmit: enterKey },
    h("label", { for: "key" }, "This server needs a key."),
    h("input", { id: "key", type: "password", autocomplete: "current-password", required: true }),
    h("button", { class: "primary" }, "Use this key"),
    h("strong", { role: "alert" }, state.keyProblem),
  );
}

async function enterKey(event) {
  event.preventDefault();
  const key = byId("key").value.trim();
  try {
    await post("page/key", { api_key: key });
  } catch (refusal) {
    update({ keyProblem: refusal.message });
    return;
  }
  update({ key, keyProblem: "" });
  byId("source").focus();
  restart();
  translateNextFile();
}

function problemView() {
  const { problem, slowRequests } = state;
  if (!problem && !slowRequests) return null;
  const comfort = problem?.isPassing ? " Your text is kept, and the page will keep trying." : "";
  const message = slowRequests ? "The server is slow to answer. The page is still waiting." : problem.message + comfort;
  return h("div", { class: slowRequests || comfort ? "notice" : "notice failed" },
    h("span", { role: "alert" }, message),
    (!state.settings || translation() === null) && button("Try again", () => restart()),
  );
}

function languageList(side, label, codes) {
  const options = codes.map((code) => {
    const { name = "Detect the language", own_name = name } = languageOf(code) ?? {};
    return h("option", { key: code, value: code }, name === own_name ? name : `${name} · ${own_name}`);
  });
  const onchange = ({ target }) => chooseLanguage(side, target.value);
  return h("select", { "aria-label": label, value: direction()[side], onchange }, options);
}

function sourceView() {
  const language = textLanguage();
  const count = [...state.text].length;
  const most = state.settings.most_characters;
  const title = canSwap() ? "Swap the languages" : "No model here translates the other way";
  const field = { id: "source", "aria-label": "Text to translate", placeholder: "Type or paste a text" };
  const oninput = ({ target }) => type(target.value);
  return h("section", { id: "text", class: "pane", "aria-label": "Your text" },
    h("div", { class: "head" },
      languageList("source", "Translate from", sources()),
      button("⇄", swap, { id: "swap", "aria-label": "Swap the languages", title, disabled: !canSwap() }),
    ),
    h("textarea", { ...field, ...written(language), spellcheck: "false", value: state.text, oninput }),
    h("div", { class: "bar quiet" },
      h("span", {}, language && direction().source === AUTO && `Detected: ${languageOf(language).name}`),
      count > NEAR_LIMIT * most && `${count.toLocaleString()} of ${most.toLocaleString()} characters`,
    ),
    h("ul", { class: "earlier" }, state.earlier.map((entry) => h("li", { class: "bar" },
      h("span", { class: "quiet" }, "You typed: ", h("bdi", written(entry.source), entry.text)),
      button("Bring back", () => bringBack(entry)),
      button("Forget", () => forget(entry)),
    ))),
  );
}

function resultView() {
  const rows = rowsOf(state.split);
  const isStale = !isCurrent(state.split);
  return h("section", { id: "result", class: "pane", "aria-label": "Translation" },
    h("div", { class: "head" },
      languageList("target", "Translate into", targetsOf(direction().source)),
      button("Copy", copy, { disabled: !translation() }),
    ),
    h("p", { id: "status", class: "quiet", role: "status" }, statusOf(rows, isStale)),
    !isStale && state.split.notice && h("p", { class: "notice", role: "alert" }, state.split.notice),
    h("p", { class: "spoken", role: "status" }, spokenSource(rows)),
    h("ol", { inert: isStale }, rows.map((row) => sentenceView(row, rows.length === 1))),
    h("div", {}, state.split && strayDraftViews()),
  );
}

function statusOf(rows, isStale) {
  const done = rows.filter((row) => row.version);
  const flagged = done.filter((row) => row.version.warnings.length);
  if (state.copyNote) return state.copyNote;
  if (state.wantsSwap) return "The languages will be swapped when the translation is complete.";
  if (state.problem || !state.text.trim()) return "";
  if (needsKey()) return "Enter the key above, and your text will be translated.";
  if (isStale) return "Translating…";
  if (done.length < rows.length) return `Translated ${done.length} of ${rows.length} sentences…`;
  if (flagged.length && rows.length > 1) return `Sentences to check: ${flagged.length} of ${rows.length}.`;
  return rows.length ? "Point at a word to see its source." : "";
}

restore(() => draw(document.querySelector("main"), pageView()));
for (const name of ["dragover", "dragleave", "drop"]) document.addEventListener(name, onDrag);
addEventListener("beforeunload", (event) => state.files.some(isUnfinished) && event.preventDefault());
restart();
