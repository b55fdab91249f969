// A point's values: on hover, on focus, or at a first tap. A second tap opens its episodes.

const TAP_REACH_PX = 24;
const tip = byId("tip");
let isTouching = false;
let tipped;

function showTip(point) {
  tipped?.classList.remove("tipped");
  tipped = point;
  tip.hidden = !point;
  if (!point) return;
  point.classList.add("tipped");
  const link = isTouching && element("a", { href: point.getAttribute("href") }, "Open its episodes");
  tip.replaceChildren(...present([point.dataset.tip, link]));
  const { left, width, top } = point.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(Math.min(left + (width - tip.offsetWidth) / 2, room), 8)}px`;
  tip.style.top = `${scrollY + top - tip.offsetHeight - 8}px`;
}

/** A finger is wider than a point, so take the nearest one. */
function pointNear({ target, clientX, clientY }) {
  const distance = (point) => {
    const { left, top, width, height } = point.getBoundingClientRect();
    return Math.hypot(left + width / 2 - clientX, top + height / 2 - clientY);
  };
  const [nearest] = sortedBy([...(target.closest(".plot")?.querySelectorAll(".point") ?? [])], distance, 1);
  return nearest && distance(nearest) <= TAP_REACH_PX ? nearest : target.closest(".point");
}

function tapTip(event) {
  const point = isTouching ? pointNear(event) : undefined;
  const isFirstTap = point && point !== tipped;
  if (isFirstTap) event.preventDefault();
  showTip(isFirstTap ? point : undefined);
}

function hoverTip({ target, pointerType }) {
  isTouching = pointerType === undefined ? isTouching : pointerType === "touch";
  if (!isTouching) showTip(target.closest("[data-tip]"));
}
