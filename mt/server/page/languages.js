// The two lists of languages, and the button between them.

import { byId, recall, remember } from "./dom.js";

const AUTO = "auto";

export class Languages {
  #source = byId("source-language");
  #target = byId("target-language");
  #swap = byId("swap");
  #byCode;
  #detected = null;

  constructor(languages, onChange, onSwap) {
    this.#byCode = new Map(languages.map((language) => [language.code, language]));
    const sources = languages.filter((language) => language.targets.length).map((language) => language.code);
    this.#source.replaceChildren(...this.#options(sources));
    if (sources.length > 1) this.#source.append(new Option("Detect", AUTO));
    this.#choose(recall("source"), recall("target"));

    for (const list of [this.#source, this.#target]) {
      list.addEventListener("change", () => {
        this.#choose(this.#source.value, this.#target.value);
        onChange();
      });
    }
    this.#swap.addEventListener("click", () => {
      this.#choose(this.#target.value, this.#knownSource);
      onSwap();
    });
  }

  get direction() {
    return { source: this.#source.value, target: this.#target.value };
  }

  set detected(code) {
    this.#detected = code;
    const isShown = code && this.#source.value === AUTO;
    byId("detected").textContent = isShown ? `Detected: ${this.#byCode.get(code).name}` : "";
    this.#updateSwap();
  }

  // The language chooses the font, as between Chinese and Japanese, and the direction of writing.
  label(node, code) {
    const language = this.#byCode.get(code);
    node.lang = language ? code : "";
    node.dir = language?.is_right_to_left ? "rtl" : "auto";
  }

  get #knownSource() {
    return this.#source.value === AUTO ? this.#detected : this.#source.value;
  }

  #choose(source, target) {
    select(this.#source, source);
    const all = [...this.#byCode.values()].flatMap((language) => language.targets);
    const targets = this.#byCode.get(this.#source.value)?.targets ?? [...new Set(all)];
    this.#target.replaceChildren(...this.#options(targets));
    select(this.#target, target);
    remember("source", this.#source.value);
    remember("target", this.#target.value);
    this.detected = null;
  }

  #updateSwap() {
    const canSwap = this.#byCode.get(this.#target.value).targets.includes(this.#knownSource);
    this.#swap.disabled = !canSwap;
    this.#swap.title = canSwap ? "Swap the languages" : "No model here translates the other way";
  }

  #options(codes) {
    return codes.map((code) => {
      const { name, own_name } = this.#byCode.get(code);
      return new Option(name === own_name ? name : `${name} · ${own_name}`, code);
    });
  }
}

function select(list, value) {
  list.value = value;
  if (list.selectedIndex < 0) list.selectedIndex = 0;
}
