"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE_ROWS = 50;
const GRAVITY = { error: 0, failure: 1, success: 2 };
const episodes = data.rows.map(([key, cell, seed, status, cause, numbers, details]) => (
  { key, cell: data.cells[cell], seed, status, cause, numbers, details }
));
const columns = [
  { title: "Cell", of: (e) => e.cell },
  { title: "Seed", of: (e) => e.seed },
  { title: "Status", of: (e) => e.status, rank: (e) => GRAVITY[e.status] },
  { title: "Cause", of: (e) => e.cause },
  ...(episodes.some((e) => e.details.blame) ? [{ title: "Blame", of: (e) => e.details.blame ?? "" }] : []),
  { title: "MIoU", of: (e) => e.numbers.miou?.toFixed(2), rank: (e) => e.numbers.miou ?? -1, wide: true },
  { title: "Time, s", of: (e) => e.numbers.time_s, rank: (e) => e.numbers.time_s ?? -1, wide: true },
];
const [search, status, count, more] = ["search", "status", "count", "more"].map((id) => document.getElementById(id));
const table = document.getElementById("episodes");
let sorting = { column: columns[2], way: 1 };
let shown = PAGE_ROWS;

// Text only ever goes in as text nodes, so a user's words cannot become markup.
function element(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "path", "circle"].includes(tag);
  const made = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function evidence({ plan, frames }) {
  const mark = ([cx, cy], kind) => element("circle", { cx, cy, r: 2, class: kind });
  const map = element("svg", { viewBox: "0 0 100 100", role: "img", "aria-label": "The path from above" },
    element("path", { d: plan.outline, class: "outline" }), element("path", { d: plan.path, class: "path" }),
    mark(plan.marks[0], "start"), mark(plan.marks[1], "moment"));
  const picture = element("img", { src: `data:image/jpeg;base64,${frames}`, alt: "The frames around the failure" });
  return element("div", { class: "evidence" },
    element("figure", {}, map, element("figcaption", {}, `From above, ${plan.side_m} m across. Blue is the start, and red the failure.`)),
    element("figure", {}, picture));
}

function detailsOf({ key, status: state, numbers, details }) {
  const text = (value) => (typeof value === "number" ? String(Number(value.toPrecision(4))) : String(value));
  const facts = Object.entries(numbers).filter(([, value]) => value !== null)
    .map(([name, value]) => element("span", {}, `${name} `, element("strong", {}, text(value))));
  const cell = element("td", { colspan: columns.length });
  if (details.plan) cell.append(evidence(details));
  else if (state === "failure") cell.append(element("p", {}, "Only the first failures' frames fit in this page. Replay it to watch it here."));
  if (details.photos) {
    const link = (name) => element("a", { href: `photos/${encodeURIComponent(key)}/${encodeURIComponent(name)}` }, name);
    cell.append(...details.photo_faults.map((fault) => element("p", {}, `A photograph ${fault}.`)));
    cell.append(element("p", { class: "facts" }, element("span", {}, `In photos/${key}/:`), ...details.photos.map(link)));
  }
  if (details.traceback) cell.append(element("pre", {}, details.traceback));
  if (details.video) cell.append(element("video", { src: details.video, controls: "", preload: "metadata" }));
  cell.append(element("p", { class: "facts" }, ...facts), element("p", {}, element("code", {}, data.replay + key)));
  return element("tr", { class: "details" }, cell);
}

function rowOf(episode) {
  const row = element("tr", { class: "episode", tabindex: 0 }, ...columns.map((column) => {
    const value = String(column.of(episode) ?? "");
    const content = column.title === "Status" ? element("span", { class: `badge ${value}` }, value) : value;
    return element("td", column.wide ? { class: "wide" } : {}, content);
  }));
  const toggle = () => (row.nextSibling?.className === "details" ? row.nextSibling.remove() : row.after(detailsOf(episode)));
  row.addEventListener("click", toggle);
  row.addEventListener("keydown", (event) => event.key === "Enter" && toggle());
  return row;
}

function draw() {
  const words = search.value.toLowerCase().split(/\s+/);
  const rank = sorting.column.rank ?? sorting.column.of;
  const kept = episodes
    .filter((e) => !status.value || e.status === status.value)
    .filter((e) => words.every((word) => `${e.key} ${e.cell} ${e.cause} ${e.details.blame ?? ""}`.toLowerCase().includes(word)))
    .sort((a, b) => sorting.way * ((rank(a) > rank(b)) - (rank(a) < rank(b))));
  table.tBodies[0].replaceChildren(...kept.slice(0, shown).map(rowOf));
  count.textContent = `${kept.length} of ${episodes.length}. Select one for its details.`;
  more.hidden = kept.length <= shown;
  for (const column of columns) {
    column.heading.ariaSort = column !== sorting.column ? null : sorting.way > 0 ? "ascending" : "descending";
  }
}

for (const column of columns) {
  const button = element("button", {}, column.title);
  button.addEventListener("click", () => {
    sorting = { column, way: sorting.column === column ? -sorting.way : 1 };
    draw();
  });
  column.heading = element("th", column.wide ? { class: "wide" } : {}, button);
  table.tHead.rows[0].append(column.heading);
}
for (const control of [search, status]) control.addEventListener("input", () => { shown = PAGE_ROWS; draw(); });
more.addEventListener("click", () => { shown += 4 * PAGE_ROWS; draw(); });
draw();
if (episodes.some((e) => e.status !== "success")) table.tBodies[0].rows[0].click();
