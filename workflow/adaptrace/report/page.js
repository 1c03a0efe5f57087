"use strict";

const PAGE_ROWS = 15;
const collator = new Intl.Collator("en", { numeric: true });

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function written(cell) {
  if (cell === null) return "NA";
  const isExtreme = typeof cell === "number" && cell !== 0 && Math.abs(cell) < 0.001;
  return isExtreme ? cell.toExponential() : String(cell);
}

// Missing cells come last in either direction.
function comparing({ cells, is_number: isNumber }, sign) {
  const compare = isNumber ? (a, b) => (a === b ? 0 : a - b) : collator.compare;
  return (i, j) =>
    cells[i] === null || cells[j] === null
      ? (cells[i] === null) - (cells[j] === null)
      : sign * compare(cells[i], cells[j]);
}

// Only one page of rows is ever in the document, so a long table costs little.
function setUp(box) {
  const columns = JSON.parse(box.querySelector("script").textContent);
  const [search, count, previous, next, head, body] = [
    "input", "output", ".previous", ".next", "thead tr", "tbody",
  ].map((selector) => box.querySelector(selector));
  const order = columns[0].cells.map((_, row) => row);
  const textColumns = columns.filter((column) => !column.is_number);
  let texts = null;
  let rows = order;

  function show(first) {
    const page = rows.slice(first, first + PAGE_ROWS);
    body.replaceChildren();
    for (const row of page) {
      const line = add(body, "tr");
      for (const { cells, is_number: isNumber } of columns) {
        const cell = add(line, "td", written(cells[row]));
        cell.classList.toggle("number", isNumber);
        cell.classList.toggle("missing", cells[row] === null);
      }
    }
    const [from, to, of] = [first + 1, first + page.length, rows.length].map((n) => n.toLocaleString("en"));
    count.value = rows.length ? `${from} to ${to} of ${of}` : "No row matches";
    previous.disabled = first === 0;
    next.disabled = first + PAGE_ROWS >= rows.length;
    previous.onclick = () => show(first - PAGE_ROWS);
    next.onclick = () => show(first + PAGE_ROWS);
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    texts ??= columns[0].cells.map((_, row) =>
      textColumns.map(({ cells }) => cells[row] ?? "").join("\t").toLowerCase(),
    );
    rows = order.filter((row) => words.every((word) => texts[row].includes(word)));
    show(0);
  }

  for (const column of columns) {
    const header = add(head, "th");
    header.classList.toggle("number", column.is_number);
    const button = add(header, "button");
    // A name such as ANALYSIS.CONDITION.COLUMN may break after its dots.
    for (const part of column.name.split(/(?<=\.)/)) button.append(part, document.createElement("wbr"));
    button.onclick = () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of head.children) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      order.sort(comparing(column, sign));
      filter();
    };
  }
  search.oninput = filter;
  box.querySelector(".controls").style.display = order.length > PAGE_ROWS ? "" : "none";
  show(0);
}

document.querySelectorAll(".table").forEach(setUp);
