// Keeping the edits in the browser, and saying whether they are safe. Only the words that have changed are stored.
const STORAGE_KEY = `parakeet:${data.id}`;
const STORE_MILLISECONDS = 250; // after a key, so that typing never waits
const uneditedIndex = new Map(unedited.map(({ words }, index) => [words, index]));
let [stored, saved, storing] = [unedited, unedited, null];

function showStatus() {
  const isSafe = paragraphs === saved || paragraphs === stored || Boolean(storing);
  $("status").classList.toggle("unsafe", !isSafe);
  if (paragraphs === saved) $("status").textContent = saved === unedited ? "" : "Saved to a file";
  else if (isSafe) $("status").textContent = "Kept in this browser, not yet saved to a file";
  else $("status").textContent = "This browser cannot keep your edits: save them now";
}

function store() {
  clearTimeout(storing);
  storing = null;
  const brief = paragraphs.map((paragraph) => ({ ...paragraph, words: uneditedIndex.get(paragraph.words) ?? paragraph.words }));
  try {
    if (paragraphs === unedited) localStorage.removeItem(STORAGE_KEY);
    else localStorage.setItem(STORAGE_KEY, JSON.stringify({ isSaved: paragraphs === saved, paragraphs: brief }));
    stored = paragraphs;
  } catch {
    // It is full, or turned off. The status says so.
  }
  showStatus();
}

function restore() {
  try {
    const kept = JSON.parse(localStorage.getItem(STORAGE_KEY));
    stored = kept?.paragraphs.map((brief) => ({ ...brief, words: unedited[brief.words]?.words ?? brief.words })) ?? unedited;
    saved = kept?.isSaved ? stored : unedited;
  } catch {
    stored = unedited;
  }
  if (stored === paragraphs) show(stored);
  else change(stored); // so that Undo leads back to what the page was made with
}

function save() {
  download(asJson(), "json");
  saved = paragraphs;
  store();
}

watchers.push(() => {
  if (paragraphs !== stored) storing ??= setTimeout(store, STORE_MILLISECONDS);
  showStatus();
});
$("save").addEventListener("click", save);
$("word").addEventListener("click", () => download(asDocx(), "docx"));
addEventListener("storage", ({ key }) => key === STORAGE_KEY && restore()); // the same page, in another tab
document.addEventListener("visibilitychange", () => storing && store());
addEventListener("beforeunload", (event) => {
  if (storing) store();
  if (paragraphs !== stored && paragraphs !== saved) event.preventDefault();
});
