// Connecting the parts, and showing what the address asks for.

function pressKey(event) {
  const isTypingText = event.target.matches("input[type=search], select");
  if (isTypingText || event.ctrlKey || event.metaKey || event.altKey) return;
  if (viewer.open && ["j", "k"].includes(event.key)) stepViewer(event.key === "j" ? 1 : -1);
  if (event.key === "Escape") showTip(undefined);
  if (event.key === "/" && !viewer.open) {
    event.preventDefault();
    revealList();
    byId("search").focus();
  }
}

for (const handler of [tapTip, followLinks, followRow, sortTable, unfold]) document.addEventListener("click", handler);
for (const name of ["pointerover", "focusin"]) document.addEventListener(name, hoverTip);
document.addEventListener("keydown", pressKey);
filterForm.addEventListener("input", filterChanged);
filterForm.addEventListener("focusout", () => { isTyping = false; });
filterForm.addEventListener("submit", (event) => event.preventDefault());
viewer.addEventListener("close", () => !viewer.open && viewed.key && viewer.firstChild && closeViewer());
for (const dialog of [viewer, byId("enlarged")]) {
  dialog.addEventListener("pointerdown", ({ target }) => target === dialog && dialog.close());  // on the backdrop
}
byId("jump")?.addEventListener("change", ({ target }) => {
  location.hash = target.value;
  target.value = "";
});
const resizing = new ResizeObserver(markOverflows);
for (const box of document.querySelectorAll(".scroll")) resizing.observe(box);
addEventListener("hashchange", arrive);
fillFilters();
arrive();
