// Which episodes an address selects, and in what order.

const GRAVITY = { error: 0, failure: 1, success: 2 };
const FILTERS = ["q", "scenario", "cell", "status", "cause", "blame"];
const STATUSES = new Map([
  ["failure", (episode) => episode.status === "failure"],
  ["error", (episode) => episode.status === "error"],
  ["success", (episode) => episode.status === "success"],
  ["flipped", (episode) => episode.was],
  ["lost", (episode) => episode.was === "success"],
  ["gained", (episode) => episode.was && episode.was !== "success"],
  ["with frames", (episode) => episode.frames],
  ["with a video", (episode) => episode.video],
]);
const COMPARISONS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

// As the charts of causes and of blame count them.
const causeOf = (episode) => (episode.status === "error" ? "error" : episode.cause);
const blameOf = (episode) => episode.blame ?? (episode.status === "failure" ? "not known" : "");

/** Find the names that a word may stand for: itself, or those that end with it, or that hold it. */
function namesFor(word) {
  const names = [...new Set([...OWN_NAMES, ...settingNames, ...metricNames])];
  const ways = [(name) => name === word, (name) => name.endsWith(`.${word}`), (name) => name.includes(word)];
  return ways.map((way) => names.filter((name) => way(name.toLowerCase()))).find((found) => found.length) ?? [];
}

function comparisonTest(name, sign, text) {
  const wanted = parsed(text);
  if (sign in COMPARISONS) {
    return (episode) => typeof valueOf(episode, name) === "number" && COMPARISONS[sign](valueOf(episode, name), wanted);
  }
  const isSame = (episode) => valueOf(episode, name) === wanted || textOf(episode, name).toLowerCase() === text;
  return (episode) => isSame(episode) === (sign !== "!=");
}

/** A bare number is a seed or a varied value, so 4 does not find 40. */
function wordTest(word) {
  const number = parsed(word);
  if (typeof number === "number") {
    const fits = (value) => value === number || (typeof value === "string" && value.includes(word));
    return (episode) => episode.seed === number || [...episode.cell.values.values()].some(fits);
  }
  return (episode) => {
    const { key, cell, status, cause, blame, sentence, numbers } = episode;
    episode.words ??= [key, cell.name, status, cause, blame, sentence, ...numbers.filter((drawn) => typeof drawn === "string")].join(" ").toLowerCase();
    return episode.words.includes(word);
  };
}

/** Make a test of one term of the search box. What the reader should know goes into `notes`. */
function termTest(term, notes) {
  const [, word, sign, text] = /^([\w.]+)(<=|>=|!=|==?|<|>)(.*)$/.exec(term) ?? [];
  if (!sign) return wordTest(term);
  const names = namesFor(word);
  if (!names.length) notes.push(`No metric or setting is called "${word}".`);
  else if (names.length > 1) notes.push(`"${word}" could be ${names.join(" or ")}.`);
  else if (sign in COMPARISONS && typeof parsed(text) !== "number") notes.push(`"${word}${sign}" needs a number.`);
  else return comparisonTest(names[0], sign, text);
  return wordTest(term);
}

function selected({ q = "", scenario, cell, status, cause, blame, sort = "status" }) {
  const notes = [];
  const terms = q.toLowerCase().replace(/\s*([<>!=]=?)\s*/g, "$1").split(/,?\s+/).filter(Boolean);
  const tests = present([
    scenario && ((episode) => episode.cell.scenario.number === Number(scenario)),
    cell && ((episode) => episode.cell.number === Number(cell)),
    STATUSES.get(status),
    cause && ((episode) => causeOf(episode) === cause),
    blame && ((episode) => blameOf(episode) === blame),
    terms.map((term) => termTest(term, notes)),
  ]);
  const name = sort.replace(/^-/, "");
  const rank = (episode) => {
    if (name === "status") return GRAVITY[episode.status];
    return name === "cell" ? cellRanks.get(episode.cell) : valueOf(episode, name);
  };
  const kept = episodes.filter((episode) => tests.every((test) => test(episode)));
  return { kept: sortedBy(kept, rank, sort === name ? 1 : -1), notes };
}

// Cells rank by scenario, and then by each varied value in turn.
const cellRanks = new Map(scenarios.flatMap((scenario) => {
  const own = cells.filter((cell) => cell.scenario === scenario);
  return [...own[0].values.keys()].reduceRight((sorted, key) => sortedBy(sorted, (cell) => cell.values.get(key), 1), own);
}).map((cell, rank) => [cell, rank]));
