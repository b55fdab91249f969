// Writing numbers, by the rule of report/numbers.py, and ordering values.

const numberFormats = new Map();

function numberText(value, style = "plain") {
  if (typeof value !== "number") return value ?? "";
  const plain = Math.min(Math.max(2 - Math.floor(Math.log10(Math.abs(value))), 0), 6);
  const decimals = { share: 0, score: 2 }[style] ?? plain;
  if (!numberFormats.has(style + decimals)) {
    numberFormats.set(style + decimals, new Intl.NumberFormat("en-US", {
      style: style === "share" ? "percent" : "decimal",
      minimumFractionDigits: style === "score" ? 2 : 0,
      maximumFractionDigits: decimals,
    }));
  }
  return numberFormats.get(style + decimals).format(value).replace(/^-(?=[0.%]+$)/, "");
}

function quantityText(value, unit) {
  if (unit === "%") return numberText(value, "share");
  return numberText(value) + (unit && unit !== "°" ? " " : "") + unit;
}

/** Read "4", "1,000" or "80%" as a number, and leave any other text as it is. */
function parsed(text) {
  const [, digits, percent] = /^([-+]?[\d.][\d.,]*(?:e[-+]?\d+)?)(%?)$/i.exec(text) ?? [];
  const number = Number(digits?.replace(/,(?=\d{3}\b)/g, ""));
  return Number.isNaN(number) ? text : percent ? number / 100 : number;
}

const collator = new Intl.Collator("en", { numeric: true });

/** Sort by a value: numbers as numbers, then texts, and last, either way, what has none. */
function sortedBy(items, valueOf, way) {
  const order = (a, b) => {
    if (a == null || b == null) return (a == null) - (b == null);
    if (typeof a !== typeof b) return typeof a === "number" ? -way : way;
    return way * (typeof a === "number" ? a - b : collator.compare(a, b));
  };
  return items.map((item) => [valueOf(item), item]).sort((a, b) => order(a[0], b[0])).map((pair) => pair[1]);
}

/** Round steps that cover a range in at most about `count` of them. */
function roundStep(range, count) {
  const least = (range || 1) / count;
  return [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((step) => step >= least);
}

function nearestIndex(times, time) {
  return times.reduce((best, at, index) => (Math.abs(at - time) < Math.abs(times[best] - time) ? index : best), 0);
}
