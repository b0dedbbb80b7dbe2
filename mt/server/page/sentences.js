// One sentence with its translation: its warnings, origin, close match, alternatives and correction.

import { button, byId, h } from "./dom.js";
import { post } from "./server.js";
import { rowsOf, state, update, withEntry, written } from "./state.js";
import { markedSource, pointableWords, pointing } from "./words.js";

const ORIGINS = { memory: "From the translation memory.", correction: "From a saved correction." };

export function sentenceView(row, isAlone) {
  const draft = state.drafts[row.key];
  const startsParagraph = row.index > 0 && row.before.includes("\n");
  return h("li", { key: `row ${row.index}`, class: startsParagraph ? "sentence apart" : "sentence" },
    h("p", { class: "original", ...written(row.source) }, markedSource(row)),
    draft ? editorView(row, draft) : translationView(row),
    row.version && !draft && detailsView(row, state.opened[row.key] ?? isAlone),
  );
}

function translationView(row) {
  if (!row.version) return h("p", { class: "waiting" }, "Translating…");
  const props = { id: `translation-${row.index}`, class: "translation", tabindex: 0, ...written(row.target) };
  return h("p", { key: "done", ...props, ...pointing(row) },
    row.before.trimStart(), h("span", {}, pointableWords(row)), row.after.trimEnd(),
  );
}

function detailsView(row, isOpen) {
  const { match, versions = [] } = row.answer ?? {};
  const others = versions.filter((version) => version.text !== row.version.text);
  const toggle = () => update(withEntry("opened", row.key, !isOpen));
  return h("div", { class: "details" },
    h("ul", { class: "warnings" }, row.version.warnings.map((warning) => h("li", {}, warning))),
    match && h("div", { class: "match" },
      h("p", { class: "quiet" }, `A text that is ${match.similarity}% alike has an approved translation:`),
      h("p", { class: "quiet", ...written(row.source) }, match.source),
      h("p", written(row.target), match.translation),
    ),
    h("div", { class: "bar" },
      h("span", { class: "quiet", role: "status" }, originOf(row)),
      others.length > 0 && button("Other translations", toggle, { "aria-expanded": String(isOpen) }),
      button("Correct", () => beginCorrection(row)),
    ),
    isOpen && h("ul", { class: "alternatives" }, others.map((version) =>
      h("li", {}, button(version.text, () => choose(row, version), written(row.target))),
    )),
  );
}

function originOf({ key, version, answer }) {
  if (state.choices[key]) return version.isOwn ? "As you corrected it." : "As you chose it.";
  return state.saves[key]?.isDone ? "Your correction is saved." : ORIGINS[answer.origin];
}

function choose(row, version) {
  update(withEntry("choices", row.key, version === row.answer.versions[0] ? undefined : version));
  byId(`translation-${row.index}`).focus();
}

// Correcting. A draft has its own sentence and direction, and is shown for editing only where that sentence stands.

function beginCorrection({ key, index, source, target, sentence, version }) {
  const draft = { source, target, sentence, text: version.text, began: version.text };
  update({ ...withEntry("drafts", key, draft), ...withEntry("saves", key, undefined) });
  byId(`correction-${index}`).focus();
}

function editorView(row, draft) {
  const isKept = state.settings.keeps_corrections;
  const { isRunning = false, problem } = state.saves[row.key] ?? {};
  const finish = () => (isKept ? save(row, draft) : keepHere(row, draft));
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !isRunning) finish();
  };
  const oninput = ({ target }) => update(withEntry("drafts", row.key, { ...draft, text: target.value }));
  const field = { id: `correction-${row.index}`, "aria-label": "Corrected translation", spellcheck: "false" };
  const note = isKept
    ? "Saving sends this sentence and its correction to the people who run this server."
    : "This server keeps no corrections, but you can copy yours.";
  return h("div", { class: "editor" },
    h("textarea", { ...field, ...written(row.target), readonly: isRunning, value: draft.text, oninput, onkeydown }),
    problem && h("p", { class: "notice failed", role: "alert" }, `Not saved. ${problem}`),
    h("div", { class: "bar" },
      h("span", { class: "quiet" }, note),
      button("Cancel", () => endCorrection(row, {})),
      button(isKept ? "Save" : "Done", finish, { class: "primary", disabled: isRunning }),
    ),
  );
}

function keepHere(row, draft) {
  const text = draft.text.trim();
  const isChanged = text && text !== draft.began;
  endCorrection(row, isChanged ? withEntry("choices", row.key, { text, warnings: [], isOwn: true }) : {});
}

async function save(row, { source, target, sentence, text }) {
  update(withEntry("saves", row.key, { isRunning: true }));
  try {
    await post("suggest", { source, target, q: sentence, s: text.trim() });
    const [answer] = await post("page/translate", { source, target, q: [sentence] });
    endCorrection(row, {
      ...withEntry("answers", row.key, answer),
      ...withEntry("choices", row.key, undefined),
      ...withEntry("saves", row.key, { isDone: true }),
    });
  } catch (refusal) {
    update(withEntry("saves", row.key, { problem: refusal.message }));
  }
}

function endCorrection(row, changes) {
  update({ ...changes, ...withEntry("drafts", row.key, undefined) });
  if (document.activeElement === document.body) byId(`translation-${row.index}`)?.focus();
}

// What was typed for a sentence that has left the text stays in view, until that sentence returns.
export function strayDraftViews() {
  const shown = new Set(rowsOf(state.split).map((row) => row.key));
  const strays = Object.entries(state.drafts).filter(([key, draft]) => draft?.text !== draft?.began && !shown.has(key));
  return strays.map(([key, draft]) => h("div", { key, class: "sentence stray" },
    h("p", { class: "original", ...written(draft.source) }, draft.sentence),
    h("p", written(draft.target), draft.text),
    h("div", { class: "bar" },
      h("span", { class: "quiet" }, "This correction is not saved, and its sentence is no longer in your text."),
      button("Discard", () => update(withEntry("drafts", key, undefined))),
    ),
  ));
}
