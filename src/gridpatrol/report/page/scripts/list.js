// The table of episodes, its filters and its pages.

const PAGE_ROWS = 50;
const MAX_SETTING_COLUMNS = 3;
const filterForm = byId("filters");
let listed = { hash: null, kept: [] };

function fillFilters() {
  const used = (of) => [...new Set(episodes.map(of))].filter(Boolean).sort().map((text) => [text, text]);
  const statuses = [...STATUSES].filter(([name, test]) => name in GRAVITY || episodes.some(test));
  const sorts = ["cell", "seed", "cause", ...new Set([...settingNames, ...metricNames])];
  const shared = scenarios.length > 1 ? 0 : `${scenarios[0].name}, `.length;
  const choices = {
    scenario: ["every scenario", scenarios.length > 1 ? scenarios.map(({ number, name }) => [number, name]) : []],
    cell: ["every cell", cells.length > 1 ? cells.filter(({ tried }) => tried).map(({ number, name }) => [number, name.slice(shared)]) : []],
    status: ["every status", statuses.map(([name]) => [name, name])],
    cause: ["every cause", used(causeOf)],
    blame: ["any blame", episodes.some((episode) => episode.blame) ? used(blameOf) : []],
    sort: ["gravest first", sorts.map((name) => [name, `by ${name}`])],
  };
  for (const [name, [all, options]] of Object.entries(choices)) {
    const select = filterForm.elements[name];
    select.append(new Option(all, ""), ...options.map(([value, text]) => new Option(text, value)));
    select.hidden = !options.length;
  }
}

let isTyping = false;  // the letters of one search are one step of the history

function filterChanged({ target }) {
  const changes = { [target.name]: target.value, page: "", ...(target.name === "scenario" && { cell: "" }) };
  go({ ...address(), ...changes }, { replace: isTyping && target.name === "q" });
  isTyping = target.name === "q";
}

/** Choose the columns: the varied settings if they are few, and any metric that is asked about. */
function columnsFor({ q = "", sort = "", scenario, cell }, kept) {
  const shown = [...new Set(kept.map((episode) => episode.cell.scenario))];
  const keys = scenarios.length === 1 || scenario || cell ? [...kept[0].cell.settings.keys()] : null;
  const searched = [...q.toLowerCase().matchAll(/([\w.]+)\s*[<>!=]/g)].map(([, word]) => namesFor(word));
  const asked = [sort.replace(/^-/, ""), ...searched.filter((names) => names.length === 1).flat()];
  const metrics = [...asked, "time_s", "miou"].filter((name) => shown.some(({ places }) => places.has(name)));
  const where = keys && keys.length <= MAX_SETTING_COLUMNS ? keys : ["cell"];
  const blame = kept.some((episode) => episode.blame) ? ["blame"] : [];
  return [...new Set(["seed", "status", ...where, "cause", ...blame, ...metrics])];
}

function marksOf({ was, video, frames }) {
  const mark = (kind, text) => element("span", { class: `mark ${kind}` }, text);
  return [was && mark(was === "success" ? "fail" : "pass", `was ${was}`), video && mark("video", "▶ video"), frames && mark("", "frames")];
}

function fieldOf(episode, name, state) {
  if (name === "seed") {
    const href = hashOf({ ...state, episode: episode.key });
    return element("td", {}, element("a", { href, title: episode.key, "aria-label": `Open ${episode.key}` }, `seed ${episode.seed}`));
  }
  if (name === "status") return element("td", {}, badge(episode.status));
  if (name === "cell") return element("td", { class: "lead" }, episode.cell.name);
  if (name === "cause") {
    const cause = episode.status === "failure" && element("span", { class: "cause-name" }, episode.cause);
    return element("td", { class: "sentence" }, cause, " ", episode.sentence, " ", marksOf(episode));
  }
  const kind = typeof valueOf(episode, name) === "number" && "number";
  return element("td", { class: kind, "data-label": name.replace(/^(world|rules|cameras)\./, "") }, textOf(episode, name));
}

function headingOf(name, state) {
  const sort = state.sort ?? "status";
  const order = { [name]: "ascending", [`-${name}`]: "descending" }[sort];
  const click = () => go({ ...state, page: "", sort: sort === name ? `-${name}` : name });
  const title = { cause: "What happened", seed: "Seed", status: "Status", cell: "Cell", blame: "Blame" }[name] ?? name;
  return element("th", { scope: "col", "aria-sort": order }, element("button", { click, id: `sort-${name}` }, title));
}

function pageButtons(state, page, pages) {
  const button = (text, to) => element("button", {
    disabled: (to < 1 || to > pages || to === page) && "",
    click: () => { go({ ...state, page: to > 1 && to }); revealList(); },
  }, text);
  const where = `${numberText(page)} of ${numberText(pages)}`;
  return pages > 1 ? [button("First", 1), button("Previous", page - 1), where, button("Next", page + 1), button("Last", pages)] : [];
}

function showList({ episode, t, ...state }) {
  if (listed.hash === hashOf(state)) return;
  const { kept, notes } = selected(state);
  listed = { hash: hashOf(state), kept };
  for (const control of filterForm.elements) {
    const value = state[control.name] ?? "";
    control.value = control.name === "sort" ? value.replace(/^-/, "") : value;
    if (control.selectedIndex < 0) control.selectedIndex = 0;
    control.classList.toggle("set", control.value !== "");
  }
  const pages = Math.ceil(kept.length / PAGE_ROWS);
  const page = Math.max(Math.min(parseInt(state.page, 10) || 1, pages), 1);
  const rows = kept.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS);
  const columns = kept.length ? columnsFor(state, kept) : [];
  const [table, focused] = [byId("list"), document.activeElement.id];
  table.tHead.rows[0].replaceChildren(...columns.map((name) => headingOf(name, state)));
  table.tBodies[0].replaceChildren(...rows.map((row) => element("tr", { class: "episode" }, columns.map((name) => fieldOf(row, name, state)))));
  if (focused.startsWith("sort-")) byId(focused)?.focus();
  byId("pages").replaceChildren(...pageButtons(state, page, pages));
  const first = (page - 1) * PAGE_ROWS;
  const part = pages > 1 ? `; these are ${numberText(first + 1)} to ${numberText(first + rows.length)}` : "";
  const where = cells[state.cell - 1] ? `, in ${cells[state.cell - 1].name}` : "";
  byId("count").textContent = [`${numberText(kept.length)} of ${numberText(episodes.length)} episodes${where}${part}.`, ...notes].join(" ");
  byId("clear").hidden = !FILTERS.some((name) => state[name]);
}
