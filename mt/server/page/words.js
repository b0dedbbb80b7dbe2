// The translation's words. Pointing at one marks the source words that the model attended to for it.

import { byId, element } from "./dom.js";

const HINT = "Point at a word to see its source.";
const KEYBOARD_HINT = "Use ← and → to see each word’s source.";
const LEAST_QUOTED = 0.7; // a weaker link is only marked

export class Words {
  #output = byId("translation");
  #backdrop = byId("backdrop");
  #origin = byId("origin");
  #source = []; // the source's code points, which the server's positions count
  #words = []; // each has a node, and its links
  #pointed = -1;
  #note = "";

  constructor() {
    this.#output.addEventListener("pointerover", ({ target }) => {
      const index = this.#words.findIndex((word) => word.node === target);
      if (index >= 0) this.#point(index);
    });
    this.#output.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType === "mouse") this.#point(-1); // a finger leaves as soon as it is lifted
    });
    this.#output.addEventListener("focus", () => {
      if (this.#note === HINT && this.#output.matches(":focus-visible")) this.note = KEYBOARD_HINT;
    });
    this.#output.addEventListener("blur", () => this.#point(-1));
    this.#output.addEventListener("keydown", (event) => this.#move(event));
  }

  // The text has changed, so the links no longer fit it.
  setSource(text) {
    this.#point(-1);
    this.#words = [];
    this.#source = [...text];
    this.#backdrop.textContent = text;
  }

  // Show a translation. The note is shown below it while no word is pointed at.
  show({ text, links }, note) {
    this.#point(-1);
    const linksByStart = new Map();
    for (const link of links) {
      const [start] = link.translation;
      linksByStart.set(start, [...(linksByStart.get(start) ?? []), link]);
    }
    const groups = [...linksByStart.values()];
    const nodes = fill(this.#output, [...text], groups.map(([link]) => link.translation), "span");
    this.#words = nodes.map((node, index) => ({ node, links: groups[index] }));
    this.note = note || (links.length ? HINT : "");
  }

  set note(text) {
    this.#note = text;
    this.#origin.textContent = text;
  }

  #point(index) {
    if (index === this.#pointed) return;
    this.#words[this.#pointed]?.node.classList.remove("pointed");
    this.#pointed = index;
    const { node, links = [] } = this.#words[index] ?? {};
    const marks = fill(this.#backdrop, this.#source, links.map((link) => link.source), "mark");
    marks.forEach((mark, place) => mark.style.setProperty("--weight", links[place].weight));
    if (!node) {
      this.#origin.textContent = this.#note;
      return;
    }
    node.classList.add("pointed");
    const sources = this.#quote(links.filter((link) => link.weight >= LEAST_QUOTED).map((link) => link.source));
    const word = element("bdi", node.textContent);
    this.#origin.replaceChildren("“", word, "” came from “", element("bdi", sources), "”");
  }

  // Words that are not neighbours get an ellipsis between them.
  #quote(places) {
    const text = (start, end) => this.#source.slice(start, end).join("");
    return places.map(([start, end], index) => {
      const gap = index ? text(places[index - 1][1], start) : "";
      return (gap.trim() ? " … " : gap) + text(start, end);
    }).join("");
  }

  #move(event) {
    const forward = this.#output.matches(":dir(rtl)") ? -1 : 1;
    const last = this.#words.length - 1;
    const next = { ArrowRight: this.#pointed + forward, ArrowLeft: this.#pointed - forward, Home: 0, End: last };
    if (event.key === "Escape") this.#point(-1);
    if (!(event.key in next) || event.altKey || event.metaKey || last < 0) return;
    event.preventDefault();
    this.#point(Math.min(Math.max(next[event.key], 0), last));
  }
}

// Put a text into a node, with an element around each of the sorted places. Return those elements.
function fill(node, characters, places, tag) {
  const content = document.createDocumentFragment();
  let position = 0;
  const made = places.map(([start, end]) => {
    const own = element(tag, characters.slice(start, end).join(""));
    content.append(characters.slice(position, start).join(""), own);
    position = end;
    return own;
  });
  content.append(characters.slice(position).join(""));
  node.replaceChildren(content);
  return made;
}
