// Text only ever enters the page as text, through these and `textContent`.

export const byId = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// What this tab remembers over a reload. A browser may refuse to store anything.
const remembered = new Map();

export function remember(name, value) {
  remembered.set(name, value);
  try {
    sessionStorage.setItem(name, value);
  } catch {}
}

export function recall(name) {
  try {
    return remembered.get(name) ?? sessionStorage.getItem(name) ?? "";
  } catch {
    return "";
  }
}
