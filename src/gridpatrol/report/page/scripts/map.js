// The robot's path from above, with north up.

const northUp = ([x, y]) => [x, -y];
const pathData = (points) => `M${points.map(northUp).join(" ")}`;

/** Frame a square on the paths and the middle of the surroundings. Returns left, top and side. */
function framing(maps) {
  const ends = maps[0].outline_m.flatMap((line) => [line.slice(0, 2), line.slice(2)]);
  const along = (points, axis) => points.map((point) => northUp(point)[axis]).sort((a, b) => a - b);
  const extent = (sorted) => (sorted.length ? sorted.at(-1) - sorted[0] : 0);
  const spans = [0, 1].map((axis) => {
    const middle = along(ends, axis).slice(ends.length >> 1).slice(0, 1);
    return [...along(maps.flatMap((map) => map.path_m), axis), ...middle].sort((a, b) => a - b);
  });
  const side = Math.max(...spans.map((span) => 1.35 * extent(span)), 0.5 * Math.min(extent(along(ends, 0)), extent(along(ends, 1))), 0.5);
  return [...spans.map((span) => (span[0] + span.at(-1) - side) / 2), side];
}

/** Give the part of the path that is travelled by a time. */
function travelled({ path_m: path, times_s: times }, time) {
  const next = times.findIndex((at) => at > time);
  if (next < 1) return next < 0 ? path : path.slice(0, 1);
  const share = (time - times[next - 1]) / (times[next] - times[next - 1]);
  return [...path.slice(0, next), path[next - 1].map((from, axis) => from + share * (path[next][axis] - from))];
}

function mapOf({ map, events = [] }, sides, hasFailed, clock) {
  const [left, top, side] = framing(present(sides.map((each) => each.map)));
  const dot = (place, kind, size) => element("circle", { cx: place[0], cy: -place[1], r: size * side, class: kind });
  const [[x, y], arm] = [northUp(map.moment_m), 0.035 * side];
  const cross = `M${x - arm},${y - arm}l${2 * arm},${2 * arm}m0,${-2 * arm}l${-2 * arm},${2 * arm}`;
  const [trail, here] = [element("path", { class: "travelled" }), dot(map.path_m[0], "here", 0.025)];
  clock.watch((time) => {
    const points = travelled(map, time);
    trail.setAttribute("d", pathData(points));
    here.setAttribute("cx", points.at(-1)[0]);
    here.setAttribute("cy", -points.at(-1)[1]);
  });
  const failure = hasFailed ? ", ✕\u00a0failure" : "";
  return element("figure", { class: "map" },
    element("svg", { viewBox: `${left} ${top} ${side} ${side}`, role: "img", "aria-label": "The path from above" },
      element("path", { class: "outline", d: map.outline_m.map((line) => pathData([line.slice(0, 2), line.slice(2)])).join("") }),
      element("path", { class: "path", d: pathData(map.path_m) }), trail, dot(map.path_m[0], "start", 0.018),
      events.map((event) => dot(travelled(map, event.time_s).at(-1), `spot ${toneOf(event)}`, 0.016)),
      here, hasFailed && element("path", { class: "moment", d: cross })),
    element("figcaption", {}, `From above, ${quantityText(side, "m")} across. ○\u00a0start${failure}`));
}
