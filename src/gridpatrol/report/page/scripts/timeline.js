// An episode's clock, and what is drawn along it: the timelines, the events and the scrubber.

const PLAY_S = 10;  // at most, for a whole episode

class Clock {
  #watchers = [];

  constructor(end, time) {
    Object.assign(this, { end, time: Math.min(time, end), isPlaying: false });
  }

  /** Call `watcher` with the time, now and at each change. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher(this.time);
  }

  set(time, isPlaying = false) {
    this.time = Math.min(Math.max(time, 0), this.end);
    this.isPlaying = isPlaying && this.time < this.end;
    for (const watcher of this.#watchers) watcher(this.time);
  }

  /** Go to a time, and keep it in the address. */
  rest(time) {
    this.set(time);
    go({ ...address(), t: String(Number(this.time.toFixed(2))) }, { replace: true });
  }

  play() {
    const [from, started] = [this.time < this.end ? this.time : 0, performance.now()];
    const advance = () => {
      this.set(from + ((performance.now() - started) / 1000) * Math.max(this.end / PLAY_S, 1), true);
      requestAnimationFrame(() => this.isPlaying && advance());
    };
    advance();
  }
}

function scrubber(clock) {
  const slider = element("input", {
    type: "range", min: 0, max: clock.end, step: "any", "aria-label": "Time",
    input: () => clock.set(slider.valueAsNumber),
    change: () => clock.rest(slider.valueAsNumber),
  });
  const button = element("button", { click: () => (clock.isPlaying ? clock.rest(clock.time) : clock.play()) });
  const output = element("output", { class: "number", "aria-live": "off" });
  clock.watch((time) => {
    slider.value = time;
    slider.ariaValueText = quantityText(time, "s");
    output.textContent = `${numberText(time)} of ${quantityText(clock.end, "s")}`;
    button.textContent = clock.isPlaying ? "Pause" : "Play";
  });
  return element("div", { class: "scrubber" }, button, slider, output);
}

const toneOf = (event) => (event.faults.length ? "fail" : event.kind === "note" ? "unjudged" : "pass");

/** `alike` holds every timeline that must share this one's scale. */
function chart({ name, unit, min, max, times_s: times, values }, alike, events, clock) {
  const all = [0, ...alike.flatMap((other) => [...other.values, other.min ?? 0, 1.1 * (other.max ?? 0)])];
  const step = roundStep(Math.max(...all) - Math.min(...all), 4);
  const low = step * Math.floor(Math.min(...all) / step);
  const high = Math.max(step * Math.ceil(Math.max(...all) / step), low + step);
  const y = (value) => (value - low) / (high - low);
  const levels = Array.from({ length: Math.round((high - low) / step) + 1 }, (_, index) => low + index * step);
  const [cursor, reading] = [element("div", { class: "cursor" }), element("span", { class: "number" })];
  const timeAt = ({ clientX }) => (clock.end * (clientX - area.getBoundingClientRect().left)) / area.clientWidth;
  const area = element("div", {
    class: "chart", role: "img", "aria-label": `${name} over time`,
    pointerdown: (event) => { area.setPointerCapture(event.pointerId); clock.set(timeAt(event)); },
    pointermove: (event) => area.hasPointerCapture(event.pointerId) && clock.set(timeAt(event)),
    pointerup: (event) => clock.rest(timeAt(event)),
  },
  min !== null && element("div", { class: "forbidden under", style: `bottom:0;height:${percent(y(min))}` }),
  max !== null && element("div", { class: "forbidden over", style: `top:0;bottom:${percent(y(max))}` }),
  levels.map((level) => element("div", { class: "level", style: `bottom:${percent(y(level))}` },
    element("span", { class: "tick" }, numberText(level, unit === "%" ? "share" : "plain")))),
  element("svg", { viewBox: `0 -1 ${clock.end} 1`, preserveAspectRatio: "none" },
    events.map((event) => element("line", { class: toneOf(event), x1: event.time_s, x2: event.time_s, y1: 0, y2: -1 })),
    element("polyline", { points: times.map((time, index) => `${time},${-y(values[index])}`).join(" ") })),
  cursor);
  clock.watch((time) => {
    cursor.style.left = percent(time / clock.end);
    reading.textContent = quantityText(values[nearestIndex(times, time)], unit);
  });
  const bounds = present([min !== null && `at least ${quantityText(min, unit)}`, max !== null && `at most ${quantityText(max, unit)}`]);
  const limit = bounds.length > 0 && element("span", { class: "required" }, `limit: ${bounds.join(" and ")}`);
  return [element("p", {}, element("strong", {}, name), reading, limit), area];
}

function eventLane(events, clock) {
  const counts = {};
  return element("div", { class: "event-lane" }, events.map((event) => {
    counts[event.kind] = (counts[event.kind] ?? 0) + 1;
    return element("button", {
      class: `${event.kind} ${toneOf(event)}`, style: `left:${percent(event.time_s / clock.end)}`,
      title: [event.label, ...event.faults].join("\n"), tabindex: -1, click: () => clock.rest(event.time_s),
    }, event.kind === "note" ? "" : String(counts[event.kind]));
  }));
}

function timelines(side, sides, clock) {
  const [drawn, events] = [(side.timelines ?? []).filter(({ values }) => values.length), side.events ?? []];
  if (!drawn.length && !events.length) return hint("Its judge kept no timeline.");
  const alike = ({ name }) => sides.flatMap((each) => each.timelines ?? []).filter((other) => other.name === name);
  const step = roundStep(clock.end, 5);
  const ticks = Array.from({ length: Math.floor(clock.end / step + 1e-6) + 1 }, (_, index) => (
    element("span", { class: "tick x", style: `left:${percent((index * step) / clock.end)}` }, quantityText(index * step, "s"))
  ));
  return element("div", { class: "timelines" },
    drawn.flatMap((timeline) => chart(timeline, alike(timeline), events, clock)),
    eventLane(events, clock), element("div", { class: "times" }, ticks));
}

function eventList(events, clock) {
  return element("ol", { class: "events" }, sortedBy(events, (event) => event.time_s, 1).map((event) => {
    const ruling = { photo: ["accepted", "rejected"], step: ["done", "failed"] }[event.kind]?.[Number(event.faults.length > 0)];
    const item = element("li", { class: toneOf(event) },
      element("button", { class: "at number", click: () => clock.rest(event.time_s) }, quantityText(event.time_s, "s")),
      element("div", {}, event.label, " ", ruling && element("span", { class: "badge" }, ruling),
        event.faults.map((fault) => element("p", {}, fault))),
      event.pictures.map((sources) => picture(sources, event.label)));
    clock.watch((time) => item.classList.toggle("now", Math.abs(time - event.time_s) <= clock.end / 100));
    return item;
  }));
}
