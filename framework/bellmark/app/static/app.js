// The workbench's only script. Pages are made on the server: this sends their forms, and adds keys and running sums.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const FIELDS = "input:not([type=hidden], [type=file]), textarea";

// Take the key out of the address, since it is in a cookie by now, and `done`, so that a change is announced only once.
const address = new URL(location);
address.searchParams.delete("key");
address.searchParams.delete("done");
history.replaceState(null, "", address);

// Sending a form. If it is refused, it stays as it was typed.

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const data = new FormData(form, event.submitter);
  data.set("seen", form.dataset.seen ?? document.body.dataset.seen);
  setBusy(form, true);
  const answer = await send(form.getAttribute("action"), form.querySelector("[type=file]") ? data : new URLSearchParams(data));
  if (answer.go) return goOn(answer.go, form);
  setBusy(form, false);
  if (answer.seen) form.dataset.seen = answer.seen;
  const refusal = form.querySelector(".refusal");
  Object.assign(refusal, { textContent: answer.error, hidden: false });
  refusal.scrollIntoView({ block: "nearest" });
});

async function send(to, body) {
  try {
    const response = await fetch(to, { method: "POST", body });
    if (response.headers.get("Content-Type") === "application/json") return await response.json();
    const failure = "That failed through a fault of Bellmark's. The terminal of bellmark serve says more.";
    return { error: response.status === 403 ? await response.text() : failure };
  } catch {
    return { error: "Nothing was saved. Either bellmark serve has stopped, or what you chose is a folder or too large." };
  }
}

function setBusy(form, isBusy) {
  form.ariaBusy = isBusy ? "true" : null;
  for (const button of all("button", form)) button.disabled = isBusy;
}

// Keeping one's place, and what is typed in other forms, when a form reloads the page.

let isLeaving = false;
const isChanged = (field) => (field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);
const drafts = () => all("form[id][method=post]").filter((form) => all(FIELDS, form).some(isChanged));
const keyOf = (field) => (field.type === "checkbox" ? `${field.name}=${field.value}` : field.ariaLabel ?? field.name);
const ownerOf = (form) => `${form.getAttribute("id")} ${form.elements.student?.value}`;

function goOn(to, sent) {
  const next = new URL(to, location);
  const kept = { path: next.pathname, forms: {}, top: 0 };
  if (sent.getAttribute("id") !== "mark" && next.pathname === location.pathname) kept.top = scrollY;
  for (const form of drafts().filter((form) => form !== sent)) {
    const values = all(FIELDS, form).filter(isChanged).map((field) => [keyOf(field), [field.value, field.checked]]);
    kept.forms[ownerOf(form)] = { seen: form.dataset.seen ?? document.body.dataset.seen, values: Object.fromEntries(values) };
  }
  sessionStorage.kept = JSON.stringify(kept);
  isLeaving = true;
  location.assign(next);
}

function restore() {
  const kept = JSON.parse(sessionStorage.kept ?? "{}");
  delete sessionStorage.kept;
  if (kept.path !== location.pathname) return;
  for (const form of all("form[id]")) {
    const draft = kept.forms[ownerOf(form)];
    if (!draft) continue;
    form.dataset.seen = draft.seen;
    form.closest("details")?.setAttribute("open", "");
    for (const field of all(FIELDS, form)) {
      if (keyOf(field) in draft.values) [field.value, field.checked] = draft.values[keyOf(field)];
    }
  }
  if (kept.top) scrollTo(0, kept.top);
}

addEventListener("beforeunload", (event) => {
  if (!isLeaving && drafts().length) event.preventDefault();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Running sums: a mark with its rubric's items, and how many students are ticked.

function addUp() {
  for (const points of all("[data-worth]")) {
    const start = parseFloat(points.value.replace(",", "."));
    const ticked = all("[data-points]:checked", points.form).map((item) => Number(item.dataset.points));
    const worth = Number(points.dataset.worth);
    const sum = Math.min(Math.max(ticked.reduce((a, b) => a + b, start), 0), Math.max(worth, start));
    const output = points.form.querySelector("output");
    const isWorthSaying = !isNaN(sum) && (ticked.length || output.classList.contains("total"));
    output.textContent = isWorthSaying ? `${+sum.toFixed(2)} of ${+worth.toFixed(2)}` : "";
  }
  for (const label of all("[data-ticked]")) {
    const count = all("[name=student]:checked").length;
    label.textContent = `${count} student${count === 1 ? "" : "s"}`;
  }
}

// Comments on lines of code.

function commentOn(line) {
  const form = document.getElementById("line-comment").content.querySelector("form").cloneNode(true);
  if (line.nextElementSibling?.matches("form")) return line.nextElementSibling.elements.text.focus();
  const written = line.nextElementSibling?.dataset.text;
  form.elements.file.value = line.parentElement.dataset.file;
  form.elements.line.value = line.dataset.line;
  form.elements.text.value = written ?? "";
  form.elements.remove.hidden = !written;
  line.after(form);
  form.elements.text.focus();
}

document.addEventListener("click", ({ target, offsetX }) => {
  if (target.matches(".source > [id]") && offsetX < parseFloat(getComputedStyle(target).paddingLeft)) commentOn(target);
  if (target.matches("[data-close]")) {
    const box = target.closest(".toast, form");
    box.parentNode.removeChild(box);
  }
  if (target.dataset.tick) {
    for (const box of all("[name=student]")) box.checked = target.dataset.tick === "all";
    addUp();
  }
});

// Keys. An element with `data-key` is pressed or entered by that key.

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const isTyping = target.matches("input:not([type=checkbox]), textarea, select");
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return target.form?.requestSubmit();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape") return target.blur();
  if (key === "Enter" && target.matches(".source > [id]")) {
    event.preventDefault();
    return commentOn(target);
  }
  const neighbour = (key === "ArrowDown" || key === "ArrowUp") && neighbourOf(target, key === "ArrowDown");
  if (neighbour) {
    event.preventDefault();
    return neighbour.focus();
  }
  // Enter saves and goes on, so it must not repeat, or be taken from a link or a button that has the focus.
  const isOtherEnter = key === "Enter" && (event.repeat || target.matches("a, button, summary"));
  if (isTyping || isOtherEnter) return;
  const element = all("[data-key]").find((each) => each.dataset.key === key);
  if (!element) return;
  event.preventDefault();
  if (element.matches("a, button, [type=checkbox]")) return element.click();
  element.focus();
  if (element.matches("input")) element.select();
});

function neighbourOf(target, isDown) {
  const among = target.matches(".source > [id]") ? all(".source > [id]") : all("[type=search], #rows th a");
  const found = among.includes(target) && among[among.indexOf(target) + (isDown ? 1 : -1)];
  if (found?.matches("div")) found.tabIndex = -1;
  return found;
}

// Filters, which live in the address.

document.addEventListener("input", async ({ target }) => {
  addUp();
  if (target.matches("[data-go]")) location.assign(target.value);
  if (target.id === "author") document.cookie = `bellmark-author=${encodeURIComponent(target.value)}; path=/; max-age=31536000; samesite=strict`;
  const id = target.form?.dataset.live;
  if (!id) return;
  const query = `?${new URLSearchParams(new FormData(target.form))}`;
  history.replaceState(null, "", query);
  const page = new DOMParser().parseFromString(await (await fetch(query)).text(), "text/html");
  if (location.search !== query) return;
  for (const part of [`#${id}`, "[data-go]"]) document.querySelector(part)?.replaceWith(page.querySelector(part));
});

// Code that is fetched only when its box is opened.

document.addEventListener("toggle", async ({ target }) => {
  const from = target.dataset.fetch;
  delete target.dataset.fetch;
  if (from) target.insertAdjacentHTML("beforeend", await (await fetch(from)).text());
}, true);

// The download is of what was previewed, so it is withdrawn when a setting of the preview is edited.

document.getElementById("preview")?.addEventListener("input", () => {
  document.getElementById("download")?.removeAttribute("href");
  document.getElementById("outdated").hidden = false;
});

// Dropping files anywhere on a box that asks for them.

for (const box of all(".drop")) {
  box.ondragover = (event) => {
    event.preventDefault();
    box.classList.add("over");
  };
  box.ondragleave = () => box.classList.remove("over");
  box.ondrop = (event) => {
    event.preventDefault();
    box.classList.remove("over");
    box.querySelector("[type=file]").files = event.dataTransfer.files;
  };
}

// Watching a run.

async function watch(bar) {
  const status = await fetch(bar.dataset.watch).then((response) => response.json(), () => null);
  const label = document.getElementById("graded");
  if (!status) return (label.textContent = "bellmark serve has stopped. The marks so far are safe.");
  if (status.go) return location.replace(status.go);
  document.getElementById("marked").hidden = !status.is_marked;
  if (status.total) {
    Object.assign(bar, { max: status.total, value: status.done });
    label.textContent = `${status.stage}: ${status.done} of ${status.total}`;
  }
  setTimeout(watch, 250, bar);
}

// Setting up the page.

for (const field of all("[data-own-zone]")) field.defaultValue ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
if (document.getElementById("line-comment")) for (const line of all(".source > [id]:first-of-type")) line.tabIndex = 0;
const asked = document.querySelector(".cell.asked");
if (asked && asked.getBoundingClientRect().top > innerHeight / 2) asked.scrollIntoView();
all("[data-watch]").forEach(watch);
restore();
addUp();
