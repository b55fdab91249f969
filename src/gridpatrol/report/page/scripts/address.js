// The address holds the filters and the open episode, as in #cell=3&sort=-time_s&episode=KEY.
// One without "=" is a section's. All that the script shows is drawn from it.

const isState = (hash) => hash.includes("=");
const stateOf = (hash) => Object.fromEntries(new URLSearchParams(isState(hash) ? hash.slice(1) : ""));
const address = () => stateOf(location.hash);

function hashOf(state) {
  const entries = Object.entries(state).filter(([, value]) => value);
  return entries.length ? `#${new URLSearchParams(entries)}` : "#episodes";
}

/** The history's entry is marked, to tell a return to it from an address that was just typed. */
function go(state, { replace = false } = {}) {
  const hash = hashOf(state);
  history[replace || hash === location.hash ? "replaceState" : "pushState"]("visited", "", hash);
  show();
}

function show() {
  showList(address());
  showViewer(address());
}

function revealList() {
  byId("episodes").scrollIntoView();
  byId("episodes").querySelector("h2").focus({ preventScroll: true });
}

function arrive() {
  show();
  if (history.state === null && isState(location.hash) && !address().episode) revealList();
  history.replaceState("visited", "");
}

function followLinks(event) {
  const hash = event.target.closest("a")?.getAttribute("href") ?? "";
  const isPlain = !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey);
  if (!isPlain || !hash.startsWith("#") || !isState(hash)) return;
  event.preventDefault();
  go(stateOf(hash));
  if (!address().episode) revealList();
}
