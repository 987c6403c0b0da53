// The class table. Only a page of rows is in the document, so a class of any size opens at once.
const headings = [...document.querySelectorAll("#class thead th")];
const PAGE = Math.ceil(6000 / headings.length);
const $ = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const collator = new Intl.Collator(undefined, { numeric: true });
// A cell is [what it sorts by, its text, its status].
const students = JSON.parse($("data").textContent).map(([page, tags, cells]) => ({
  page,
  cells,
  tags: new Set(tags.map(fold)),
  words: fold([cells[0][1], cells[1][1], ...tags].join(" ")),
}));
const tags = new Set(students.flatMap((s) => [...s.tags].filter((tag) => tag.includes(":"))));
let limit = PAGE;

function draw() {
  const terms = fold($("search").value).split(/\s+/);
  // A term such as q_update:ignores-done means that tag, and no longer one.
  const found = students.filter((s) => terms.every((term) => (tags.has(term) ? s.tags.has(term) : s.words.includes(term))));
  $("rows").replaceChildren(...found.slice(0, limit).map(row));
  $("count").textContent = `${Math.min(limit, found.length)} of ${found.length} shown`;
  $("more").hidden = found.length <= limit;
}

function row({ page, cells }) {
  const tr = document.createElement("tr");
  for (const [i, [, text, status]] of cells.entries()) {
    const cell = tr.appendChild(document.createElement(i ? "td" : "th"));
    cell.className = status;
    if (status !== "text") cell.title = status.replaceAll("_", " ");
    cell.append(i ? text : Object.assign(document.createElement("a"), { href: page, textContent: text }));
  }
  return tr;
}

for (const [i, heading] of headings.entries()) {
  heading.onclick = () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = i < 2 ? collator.compare : (a, b) => a - b;
    students.sort((a, b) => sign * compare(a.cells[i][0], b.cells[i][0]));
    draw();
  };
}

$("search").oninput = () => {
  limit = PAGE;
  draw();
};
$("more").onclick = () => {
  limit += PAGE;
  draw();
  $("rows").rows[limit - PAGE].querySelector("a").focus();
};
for (const link of document.querySelectorAll("[data-search]")) {
  link.onclick = (event) => {
    event.preventDefault();
    $("search").value = link.dataset.search;
    $("search").oninput();
    $("class").scrollIntoView();
    $("search").focus();
  };
}
document.onkeydown = (event) => {
  const inSearch = event.target === $("search");
  const here = event.target.closest("#rows tr");
  const next = {
    "/": inSearch ? null : $("search"),
    ArrowDown: (inSearch ? $("rows").rows[0] : here?.nextElementSibling)?.querySelector("a"),
    ArrowUp: here && (here.previousElementSibling?.querySelector("a") ?? $("search")),
  }[event.key];
  if (next && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    next.focus();
  }
};
// Going back to this page restores the search box only after scripts have run.
window.onpageshow = draw;
draw();
