// Making elements. Text only ever goes in as text nodes, so a user's words cannot become markup.

const SVG_TAGS = new Set(["svg", "path", "circle", "polyline", "line", "image"]);
const byId = (id) => document.getElementById(id);
const percent = (share) => `${100 * share}%`;
const present = (children) => children.flat().filter(Boolean);

/** An attribute that is a function listens for the event of its name. */
function element(tag, attributes = {}, ...children) {
  const made = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false && value != null) made.setAttribute(name, value);
  }
  made.append(...present(children));
  return made;
}

const badge = (status) => element("span", { class: `badge ${status}` }, status);
const hint = (...text) => element("p", { class: "hint" }, ...text);

function copyButton(label, textOf) {
  const button = element("button", { "aria-live": "polite" }, label);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(textOf());
    } catch {  // a page that is served over plain HTTP has no clipboard object
      const area = element("textarea", {}, textOf());
      button.after(area);
      area.select();
      document.execCommand("copy");
      area.remove();
      button.focus();
    }
    button.textContent = "Copied";
    setTimeout(() => { button.textContent = label; }, 1500);
  });
  return button;
}
