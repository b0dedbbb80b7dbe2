// What is shown below a translation: the reasons to check it, the memory's close match, and the alternatives.

import { byId, element } from "./dom.js";

export function showWarnings(warnings) {
  list(byId("warnings"), warnings);
}

export function showMatch(match) {
  const section = byId("match");
  section.hidden = !match;
  if (!match) return;
  const [heading, source, translation] = section.children;
  heading.textContent = `In the translation memory, ${match.similarity}% alike`;
  source.textContent = match.source;
  translation.textContent = match.translation;
}

export function showAlternatives(versions, label, onChoice) {
  const buttons = versions.map((version) => {
    const button = element("button", version.text);
    label(button);
    button.addEventListener("click", () => onChoice(version));
    return button;
  });
  list(byId("alternatives"), buttons);
}

function list(section, items) {
  section.hidden = !items.length;
  section.querySelector("ul").replaceChildren(...items.map((item) => element("li", item)));
}
