// An episode's frames and photographs, and enlarging them.

function enlarge(title, ...content) {
  const dialog = byId("enlarged");
  const close = element("button", { click: () => dialog.close() }, "Close");
  dialog.replaceChildren(element("div", { class: "bar" }, element("h2", {}, title), close), ...present(content));
  dialog.showModal();
}

/** A picture that enlarges. It takes no room if none of its sources is there. */
function picture(sources, title) {
  const button = element("button", { class: "picture", hidden: "", "aria-label": `Enlarge: ${title}` });
  firstLoaded(sources).then((src) => {
    if (!src) return;
    button.append(element("img", { src, alt: title }));
    button.addEventListener("click", () => enlarge(title, element("img", { src, alt: title })));
    button.hidden = false;
  });
  return button;
}

function legend(classes, when) {
  const swatch = ([name, colour]) => element("span", {}, element("i", { style: `background:${colour}` }), name);
  return element("p", { class: "legend" }, when, classes.map(swatch));
}

/** Show one of the four panels: a window on the row of its sheet that is nearest in time. */
function panel({ size_px: [width, height], times_s: times }, href, column, clock) {
  const image = element("image", { href, width: 2 * width, height: times.length * height, preserveAspectRatio: "none" });
  const window = element("svg", { width: width - 1, height: height - 1 }, image);
  clock.watch((time) => {
    const corner = [(column % 2) * width + 0.5, nearestIndex(times, time) * height + 0.5];
    window.setAttribute("viewBox", [...corner, width - 1, height - 1].join(" "));
  });
  return element("svg", { class: column > 1 && "mask", viewBox: `0 0 ${width - 1} ${height - 1}`, role: "img" }, window);
}

function frameTime({ times_s: times, mask_ages_s: ages }, clock) {
  const text = element("span", { class: "when" });
  clock.watch((time) => {
    const index = nearestIndex(times, time);
    const age = ages[index] > 0 ? `; its prediction is ${quantityText(ages[index], "s")} old` : "";
    text.textContent = `Frame ${index + 1} of ${times.length}, at ${quantityText(times[index], "s")}${age}`;
  });
  return text;
}

/** `absence` says why there are no frames, if there are none. */
async function framesOf({ frames, sheet }, classes, absence, clock) {
  if (sheet?.length) return element("div", { class: "sheet" }, picture(sheet, "The frames around the failure"), legend(classes));
  if (!frames) return hint(absence);
  const sheets = await Promise.all(frames.sources.map(firstLoaded));
  if (!sheets.every(Boolean)) return hint("Its frames did not fit in this page. Open the page in its run folder to see them.");
  const buttons = ["RGB", frames.second_camera, "prediction", "truth"].map((title, column) => {
    const view = () => panel(frames, sheets[column >> 1], column, clock);
    const click = () => enlarge(title, view(), legend(column > 1 ? classes : [], frameTime(frames, clock)), scrubber(clock));
    return element("button", { click, "aria-label": `Enlarge: ${title}` }, title, view());
  });
  return element("div", {}, element("div", { class: "frames" }, buttons), legend(classes, frameTime(frames, clock)));
}
