// The overview's lists and tables: unfolding, sorting, overflow, and rows that lead to their first link.

function unfold({ target }) {
  if (!target.matches(".unfold")) return;
  const before = target.previousElementSibling;
  const list = before.matches("[data-fold]") ? before : before.querySelector("[data-fold]");
  const first = list.querySelector(":scope > [data-extra]");
  for (const item of list.children) item.removeAttribute("data-extra");
  list.removeAttribute("data-fold");
  target.remove();
  first.querySelector("a, summary")?.focus({ preventScroll: true });
}

function sortTable({ target }) {
  const heading = target.closest(".sortable th");
  if (!heading) return;
  const [body, isRising] = [heading.closest("table").tBodies[0], heading.getAttribute("aria-sort") !== "ascending"];
  const rankOf = (row) => {
    const { dataset, textContent } = row.cells[heading.cellIndex];
    return dataset.rank === "null" ? null : parsed(dataset.rank ?? textContent.trim());
  };
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
  sortedBy([...body.rows], rankOf, isRising ? 1 : -1).forEach((row, index) => {
    row.toggleAttribute("data-extra", index >= (body.dataset.fold ?? Infinity));
    body.append(row);
  });
}

function markOverflows(entries) {
  for (const { target } of entries) {
    requestAnimationFrame(() => target.classList.toggle("overflows", target.scrollWidth > target.clientWidth));
  }
}

function followRow({ target }) {
  const isSelecting = !getSelection().isCollapsed;
  if (!target.closest("a") && !isSelecting) target.closest(".rows tbody tr")?.querySelector("a")?.click();
}
