// Building the page. Text only ever becomes text nodes, so no name can turn into markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export const capitalised = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("-", " ");
export const shortCount = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
export const figure = (value) => String(Number(value.toFixed(Math.abs(value) < 10 ? 2 : 1)));
