// Sorting, hiding and printing the tables, which the page holds ready made.

function sortTable(table, column, falling) {
  const headings = [...table.tHead.rows[0].cells];
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column]?.setAttribute("aria-sort", falling ? "descending" : "ascending");
  const text = (row) => row.cells[column].textContent;
  const number = (row) =>
    headings[column].matches(".name") ? NaN : parseFloat(text(row).replace(/[<>,]/g, ""));
  const byColumn = (a, b) =>
    isNaN(number(a)) - isNaN(number(b)) ||
    (falling ? -1 : 1) * (number(a) - number(b) || text(a).localeCompare(text(b), "en", { numeric: true }));
  const rows = [...table.tBodies[0].rows].sort((a, b) => a.dataset.place - b.dataset.place);
  table.tBodies[0].append(...(headings[column] ? rows.sort(byColumn) : rows));
}

// The browser takes a heading for visible while it lies beneath the pinned column.
document.addEventListener("focusin", ({ target }) => {
  const box = target.closest(".scroll");
  if (!box || !target.matches("th:not(.pinned) :focus-visible")) return;
  box.style.scrollPaddingLeft = `${box.querySelector(".pinned").offsetWidth + 4}px`;
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
});

// Paper cannot scroll, so a wide table is cut into parts that each repeat the rows' names.
function cutForPrint(table) {
  const sheet = table.closest(".sheet");
  const copy = () => {
    const part = sheet.insertBefore(table.cloneNode(true), table.parentNode);
    part.classList.add("printed");
    return part;
  };
  const whole = copy();
  whole.style.width = "max-content";
  const headings = [...whole.tHead.rows[0].cells];
  const widths = headings.map((cell) => cell.getBoundingClientRect().width);
  whole.remove();
  const names = [...headings.keys()].filter((column) => headings[column].matches(".name"));
  const width = (columns) => columns.reduce((sum, column) => sum + widths[column], 0);
  const parts = [[...names]];
  for (const column of headings.keys()) {
    if (names.includes(column)) continue;
    const full = width([...parts.at(-1), column]) > sheet.clientWidth;
    if (full && parts.at(-1).length > names.length) parts.push([...names]);
    parts.at(-1).push(column);
  }
  for (const columns of parts) {
    for (const row of copy().rows) row.replaceChildren(...columns.map((column) => row.cells[column]));
  }
}
