// Comforts only. Every page works without them.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (selector, within = document) => within.querySelector(selector);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const root = document.body.dataset.root;

// Fetch the page again and swap in its live parts, until it has none. Then the job has ended.
async function follow(pause = 700) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  const response = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (response && response.status < 500) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!one("[data-live]", page)) return location.reload();
    for (const part of all("[data-live]")) {
      const fresh = page.getElementById(part.id);
      // Swapping would take the keyboard's place in the page away.
      if (!part.contains(document.activeElement) && !part.isEqualNode(fresh)) part.replaceChildren(...fresh.childNodes);
    }
  }
  follow(Math.min(pause * 1.3, 4000));
}

function thresholdControl(form) {
  const slider = one("input", form);
  let redraw;
  slider.addEventListener("input", () => {
    const least = Number(slider.value);
    for (const aspect of all("[data-aspect]")) {
      const rows = all("[data-score]", aspect);
      for (const row of rows) row.hidden = !(Number(row.dataset.floor) < least && least <= Number(row.dataset.score));
      one(".empty", aspect).hidden = rows.some((row) => !row.hidden);
    }
    one("output", form).value = least.toFixed(2);
    one("#reset").hidden = false;
    for (const field of all("#download-threshold")) field.value = least;
    const query = `?threshold=${least}`;
    for (const link of all(".graph a")) link.search = query;
    clearTimeout(redraw);
    redraw = setTimeout(() => {
      history.replaceState(null, "", query);
      for (const picture of all(".graph img")) picture.src = new URL(query, picture.src);
    }, 150);
  });
}

function dropZone(form) {
  const [text, file] = [one("#fasta"), one("#file")];
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => form.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.remove("dropping");
    file.files = event.dataTransfer.files;
  });
  form.addEventListener("submit", () => {
    if (file.files.length || text.value.length > 1e6) one("button", form).textContent = "Uploading…";
  });
}

function copyButton(block) {
  const button = element("button", { className: "quiet", textContent: "Copy" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(block.textContent);
    button.textContent = "Copied";
  });
  block.after(button);
}

function recentJobs() {
  const key = `gose-jobs${root}`;
  const seen = one("[data-job]")?.dataset;
  const gone = one("[data-deleted]")?.dataset.deleted;
  const others = JSON.parse(localStorage.getItem(key) ?? "[]").filter(({ job }) => job !== seen?.job && job !== gone);
  const jobs = (seen ? [{ ...seen }, ...others] : others).slice(0, 20);
  localStorage.setItem(key, JSON.stringify(jobs));
  const section = one("#recent");
  if (!section || !jobs.length) return;
  for (const { job, name, created } of jobs) {
    const when = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const item = element("li");
    item.append(element("a", { href: `${root}/jobs/${job}`, textContent: name }), element("small", { textContent: when }));
    one("ul", section).append(item);
  }
  section.hidden = false;
  one("button", section).addEventListener("click", () => {
    localStorage.removeItem(key);
    section.hidden = true;
  });
}

if (one("[data-live]")) follow();
all("#threshold").forEach(thresholdControl);
all("#submit").forEach(dropZone);
if (navigator.clipboard) all("pre").forEach(copyButton);
recentJobs(); // Last, because a browser can forbid storage.
