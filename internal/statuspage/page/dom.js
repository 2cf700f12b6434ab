// Building and updating the document. Text only ever goes in as text nodes.

const byId = (id) => document.getElementById(id);

// Control and formatting characters are spelled out, since some reorder or hide the text around them.
const visible = (text) => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

// el("p.muted", "text", child) skips children that are false or empty.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat().filter(Boolean)) node.append(typeof child === "string" ? visible(child) : child);
  return node;
}

function toned(tone, node) {
  node.dataset.tone = tone;
  return node;
}

const sign = () => el("span.sign");
const badge = (tone, text) => toned(tone, el("span.badge", sign(), text));
const pill = (tone, text) => toned(tone, el("span.badge.pill", sign(), text));

function say(node, text) {
  if (node.textContent !== visible(text)) node.textContent = visible(text);
  node.hidden = !text;
}

const shownIn = new WeakMap();

// Leaves alone the node of each item that has not changed, so that selection, focus and scrolling last.
function sync(parent, items, build) {
  const before = shownIn.get(parent) ?? new Map();
  const after = new Map();
  for (const item of items) {
    const key = JSON.stringify(item);
    after.set(key, before.get(key) ?? build(item));
  }
  for (const [key, node] of before) if (!after.has(key)) node.remove();
  let next = parent.firstChild;
  for (const node of after.values()) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  shownIn.set(parent, after);
}
