// A choice lives in the address, so that a reload, the back button and a second tab all keep it.

export function addressOf({ entry, mode = "watch", side = null, parameters = {} }) {
  const parts = new URLSearchParams({ entry, mode });
  if (side) parts.set("side", side);
  if (Object.keys(parameters).length) parts.set("parameters", JSON.stringify(parameters));
  return `#${parts}`;
}

export function choiceIn(address) {
  const parts = new URLSearchParams(address.slice(1));
  if (!parts.has("entry")) return null;
  const choice = { entry: parts.get("entry"), mode: parts.get("mode") ?? "watch", side: parts.get("side") };
  try {
    return { ...choice, parameters: JSON.parse(parts.get("parameters") ?? "{}") };
  } catch {
    return { ...choice, parameters: {} };
  }
}
