// A view describes a part of the screen, and `draw` makes the document equal to it.
// Text only ever enters the document as text nodes, so nobody's markup is run.

const PROPERTIES = /^(on|value$|inert$)/; // The other props are attributes.

// Describe an element. A child may be a string, a view, a list of these, or nothing: false, null, undefined or "".
// The items of a list that changes need a `key`.
export const h = (tag, props, ...children) => ({ tag, props, children: children.flat() });

// Nodes are kept where they can be, so that the focus, the caret and a selection stay.
export function draw(parent, children) {
  const views = children
    .map((child) => (typeof child === "string" && child ? { text: child } : child))
    .map((view, place) => view && { ...view, key: `${view.tag} ${view.props?.key ?? place}` })
    .filter(Boolean);
  const keys = new Set(views.map((view) => view.key));
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    if (keys.has(node.view?.key)) kept.set(node.view.key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const view of views) {
    const node = kept.get(view.key) ?? (view.tag ? document.createElement(view.tag) : new Text());
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    if (view.tag) drawElement(node, view);
    else if (node.data !== view.text) node.data = view.text;
    node.view = view;
  }
}

function drawElement(node, { props, children }) {
  draw(node, children);
  const old = node.view?.props ?? {};
  for (const name of Object.keys({ ...old, ...props })) {
    const value = props[name];
    if (PROPERTIES.test(name)) {
      if (node[name] !== value) node[name] = value;
    } else if (value !== old[name] && name !== "key") {
      if (value === false || value === undefined) node.removeAttribute(name);
      else node.setAttribute(name, value === true ? "" : value);
    }
  }
}

export const button = (label, onclick, props = {}) => h("button", { type: "button", onclick, ...props }, label);

export const byId = (id) => document.getElementById(id);
