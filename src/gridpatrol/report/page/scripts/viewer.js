// One episode's story, beside its partner in the baseline if it flipped.

const viewer = byId("viewer");
let viewed = { key: undefined, clock: undefined };

const closeViewer = () => go({ ...address(), episode: "", t: "" });

/** Open the episode that is so many places on in the list. */
function stepViewer(step) {
  const place = listed.kept.findIndex((episode) => episode.key === viewed.key);
  const next = place >= 0 && listed.kept[place + step];
  if (next) go({ ...address(), episode: next.key, t: "" });
}

function viewerBar(key, episode) {
  const place = listed.kept.indexOf(episode);
  const stepper = (text, step) => element("button", {
    id: `step-${text}`, disabled: (place < 0 || !listed.kept[place + step]) && "", click: () => stepViewer(step),
    title: `${text} episode in the list (${step < 0 ? "k" : "j"})`,
  }, text);
  const cell = episode && element("a", { href: hashOf({ cell: episode.cell.number }) }, episode.cell.name);
  return element("div", { class: "bar" }, element("h2", { id: "viewer-title" }, key, " ", cell),
    episode && [stepper("Previous", -1), stepper("Next", 1), copyButton("Copy link", () => location.href), copyButton("Copy Markdown", () => markdownOf(episode))],
    element("button", { click: closeViewer }, "Close"));
}

function sentenceOf({ status, cause, sentence, blame, was }, title) {
  const facts = present([title, cause && `cause: ${cause}`, blame && `to blame: ${blame}`, was && `in the baseline: ${was}`]);
  return element("p", { class: "told" }, badge(status), " ", sentence, element("small", {}, facts.join(" · ")));
}

async function sideOf(told, side, sides, { classes }, clock) {
  const title = sides.length > 1 && (side === sides[0] ? "This run" : `The baseline's ${told.key}`);
  const unfilmed = `Only the first ${data.filmed_successes} successes of a cell keep their frames.`;
  const absence = told.status === "success" ? unfilmed : "The run folder holds no frames of it.";
  const map = side.map && mapOf(side, sides, told.status === "failure", clock);
  return element("section", { class: "side" }, sentenceOf(told, title), told.status !== "error" && [
    await framesOf(side, classes, absence, clock),
    element("div", { class: "course" }, map, timelines(side, sides, clock)),
    eventList(side.events ?? [], clock),
  ]);
}

function numbersOf(episode) {
  const { names, styles } = episode.cell.scenario;
  const rows = names.filter((name) => valueOf(episode, name) != null).map((name) => {
    const was = episode.partner?.numbers[name];
    return element("p", {}, element("span", {}, name), was != null && element("small", {}, `was ${numberText(was, styles[name])}`),
      element("strong", {}, textOf(episode, name)));
  });
  return rows.length ? [element("h3", {}, "Metrics and drawn settings"), element("div", { class: "numbers" }, rows)] : [];
}

function filesOf({ key }, { files, photo_faults: faults = [] }) {
  return files ? [
    element("h3", {}, `In photos/${key}/`), ...faults.map((fault) => element("p", {}, `A photograph ${fault}.`)),
    element("p", { class: "facts" }, files.map(([name, href]) => element("a", { href }, name))),
  ] : [];
}

function clockOf(sides, t) {
  const ends = sides.flatMap(({ map, timelines: lines = [], events = [] }) => [
    map?.times_s.at(-1), ...lines.map((line) => line.times_s.at(-1)), ...events.map((event) => event.time_s),
  ]);
  const end = Math.max(0, ...present(ends));
  const moment = (sides.find((side) => side.hasFailed) ?? sides[0]).map?.moment_s ?? end;
  return new Clock(end || 1, Number(t) >= 0 ? Number(t) : moment);
}

async function storyView(episode, t) {
  const story = await storyOf(episode);
  const told = present([episode, story?.partner && episode.partner]);
  const sides = told.map(({ status }, index) => ({ ...(index ? story.partner : story), hasFailed: status === "failure" }));
  const clock = clockOf(sides, t);
  const drawn = story ? await Promise.all(told.map((each, index) => sideOf(each, sides[index], sides, episode.cell.scenario, clock))) : [
    sentenceOf(episode), hint(`The rest of its story did not fit in this page. It is in episodes/${episode.key}.json, and a replay shows it.`),
  ];
  const body = element("div", { class: "story", tabindex: 0 },
    episode.was && episode.cell.changes.length > 0 && hint(`What differs from the baseline: ${episode.cell.changes.join("; ")}.`),
    element("div", { class: told.length > 1 ? "sides paired" : "sides" }, drawn),
    story?.traceback && element("pre", {}, story.traceback),
    element("h3", {}, "Replay"), replayCommand(episode),
    episode.video && element("video", { src: episode.video, controls: "", preload: "metadata" }),
    numbersOf(episode), filesOf(episode, story ?? {}));
  const isTimed = sides.some((side) => side.map?.times_s.length || side.timelines?.length);
  return { clock, parts: present([body, isTimed && scrubber(clock)]) };
}

async function showViewer({ episode: key, t }) {
  if (key === viewed.key) return;
  viewed.clock?.set(0);
  byId("enlarged").close();
  const opening = viewed = { key };
  if (!key) {
    viewer.close();
    viewer.replaceChildren();
    return;
  }
  const episode = episodes.find((each) => each.key === key);
  const missing = { parts: [element("div", { class: "story", tabindex: 0 }, "This run has no such episode.")] };
  const { clock, parts } = episode ? await storyView(episode, t) : missing;
  if (viewed !== opening) return;  // the address has moved on meanwhile
  const focused = document.activeElement.id;
  viewed.clock = clock;
  viewer.replaceChildren(viewerBar(key, episode), ...parts);
  if (!viewer.open) viewer.showModal();
  (focused.startsWith("step-") && !byId(focused).disabled ? byId(focused) : parts[0]).focus();
}
