// The run's episodes, and the stories and pictures that are unpacked only when one is opened.

const data = JSON.parse(byId("data").textContent);
const scenarios = data.scenarios.map((scenario, index) => (
  { ...scenario, number: index + 1, places: new Map(scenario.names.map((name, place) => [name, place])) }
));
const cells = data.cells.map((cell, index) => ({
  number: index + 1,
  name: cell.name,
  changes: cell.changes,
  scenario: scenarios[cell.scenario],
  settings: new Map(cell.settings),
  values: new Map(cell.settings.map(([key, text]) => [key, parsed(text)])),
}));
const episodes = data.rows.map(([key, cell, seed, status, cause, sentence, numbers, extras]) => (
  { key, cell: cells[cell], seed, status, cause, sentence, numbers, ...extras }
));
const settingNames = [...new Set(cells.flatMap((cell) => [...cell.settings.keys()]))];
const metricNames = [...new Set(scenarios.flatMap((scenario) => scenario.names))];
const OWN_NAMES = ["seed", "status", "cause", "blame"];

/** Give an episode's metric, drawn value or varied setting, or one of `OWN_NAMES`. */
function valueOf(episode, name) {
  if (OWN_NAMES.includes(name)) return episode[name] === "" ? null : episode[name];
  return episode.numbers[episode.cell.scenario.places.get(name)] ?? episode.cell.values.get(name);
}

function textOf(episode, name) {
  if (OWN_NAMES.includes(name)) return String(episode[name] ?? "");
  const { scenario, settings } = episode.cell;
  const number = episode.numbers[scenario.places.get(name)];
  return number == null ? settings.get(name) ?? "" : numberText(number, scenario.styles[name]);
}

const chunks = new Map();
const loaded = new Promise((done) => { document.addEventListener("DOMContentLoaded", done); });

/** Resolves to nothing if the episode's story did not fit in the page. */
async function storyOf({ key, chunk }) {
  if (chunk === undefined) return undefined;
  await loaded;
  if (!chunks.has(chunk)) {
    const bytes = Uint8Array.from(atob(byId(`chunk-${chunk}`).textContent), (letter) => letter.charCodeAt(0));
    chunks.set(chunk, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return (await chunks.get(chunk))[key];
}

/** Resolves to the first source that loads: a file in the run folder, or a picture in the page. */
async function firstLoaded(sources) {
  for (const source of sources) {
    const src = typeof source === "number" ? byId(`picture-${source}`).textContent : source;
    const isThere = await new Promise((done) => {
      element("img", { load: () => done(true), error: () => done(false), src });
    });
    if (isThere) return src;
  }
  return undefined;
}
