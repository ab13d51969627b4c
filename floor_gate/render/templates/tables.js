"use strict";
const collator = new Intl.Collator("en", { numeric: true });

function compare(one, other) {
  const [a, b] = [one, other].map((cell) => cell.dataset.sort ?? cell.textContent.trim());
  const [x, y] = [a, b].map((text) => Number(text.replaceAll(",", "")));
  return Number.isNaN(x) || Number.isNaN(y) ? collator.compare(a, b) : x - y;
}

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = header.closest("table").tBodies[0];
    const at = header.cellIndex;
    body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[at], b.cells[at])));
  });
}

for (const card of document.querySelectorAll(".leaks")) {
  const input = card.querySelector("input");
  const rows = [...card.querySelector("tbody").rows];
  const filter = () => {
    const wanted = input.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
    card.querySelector("output").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
  };
  input.addEventListener("input", filter);
  filter();
}
