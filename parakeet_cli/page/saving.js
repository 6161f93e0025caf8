// Saving corrections to a file, opening one, and saying truly where they are.
const DOWNLOAD = "/download"; // in the place of a name: a page cannot tell whether the browser went on to save it
const WRITE_MILLISECONDS = 1000;
const JSON_FILES = { types: [{ description: "Transcript", accept: { "application/json": [".json"] } }] };
// Firefox gives each file on a disk its own storage.
const IS_KEPT_BY_PLACE = location.protocol === "file:" && navigator.userAgent.includes("Firefox");
let file = null; // that is kept up to date: its `handle`, and the time at which we left it `modified`
let remembered = null; // the same, from before a reload. Writing to it again takes a click
let [writing, writeTimer, fault] = [Promise.resolve(), null, ""];

function showStatus() {
  const isSaved = paragraphs === saved.paragraphs;
  const isKept = paragraphs === stored || !cannotStore;
  const kept = isKept ? `Kept in this browser${IS_KEPT_BY_PLACE ? " until the page is moved" : ""}` : "This browser cannot keep your corrections";
  let text = `${kept}${isKept ? ", and not yet saved to a file" : ": save them now"}`;
  if (isSaved && saved.as === DOWNLOAD) text = `${kept}; check that the download has arrived`;
  else if (isSaved) text = saved.as ? `Saved to ${saved.as}` : "";
  else if (paragraphs === unedited && !saved.as) text = "";
  else if (file) text = `Saving to ${file.handle.name}`;
  $("status").textContent = fault ? `${fault}. ${text}` : text;
  $("status").classList.toggle("unsafe", Boolean(fault) || (!isKept && !file && !(isSaved && saved.as !== DOWNLOAD)));
}

// A file's handle fits only in IndexedDB. With a value, it is stored.
function rememberedFile(value) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(indexedDB.open("parakeet", 1), { onerror: reject });
    request.onupgradeneeded = () => request.result.createObjectStore("files");
    request.onsuccess = () => resolve(request.result.transaction("files", "readwrite").objectStore("files"));
  }).then((files) => new Promise((resolve, reject) => {
    const request = value === undefined ? files.get(data.id) : files.put(value, data.id);
    Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject });
  })).catch(() => null);
}

// One write at a time, and never over what another program has put there.
function write() {
  clearTimeout(writeTimer);
  writeTimer = null;
  writing = writing.then(async () => {
    if (!file) return;
    const [{ handle, modified }, written, text] = [file, paragraphs, asJson()];
    try {
      if (modified && modified !== (await handle.getFile()).lastModified) throw new Error("something else has changed it");
      const stream = await handle.createWritable();
      await stream.write(text);
      await stream.close();
      file = { handle, modified: (await handle.getFile()).lastModified };
      [saved, fault] = [{ paragraphs: written, as: handle.name }, ""];
    } catch (error) {
      [file, fault] = [null, `Cannot write ${handle.name} (${error.message.replace(/\.$/, "")})`];
    }
    rememberedFile(file);
    store();
  });
}

async function save() {
  try {
    const earlier = remembered;
    remembered = null;
    if (!file && earlier && (await earlier.handle.requestPermission({ mode: "readwrite" })) === "granted") file = earlier;
    file ??= { handle: await window.showSaveFilePicker({ suggestedName: `${data.name}.corrected.json`, ...JSON_FILES }) };
    write();
  } catch (error) {
    if (error.name === "AbortError") return; // the user has cancelled
    download(asJson(), "json"); // this browser lets no page write to a file
    [saved, fault] = [{ paragraphs, as: DOWNLOAD }, ""];
    store();
  }
}

async function openSaved({ target }) {
  const [chosen] = target.files;
  try {
    const opened = fromJson(await chosen.text());
    const outline = ({ speaker, opens, words }) => [speaker, opens, words.map(({ word, start, end, confidence }) => [word, start, end, confidence])];
    const known = new Map(unedited.map((paragraph) => [paragraph.start, paragraph]));
    const next = opened.map((made) => (known.has(made.start) && isSame(outline(known.get(made.start)), outline(made)) ? known.get(made.start) : made));
    [saved, fault, file] = [{ paragraphs: next, as: chosen.name }, "", null];
    change(next);
  } catch (error) {
    fault = `Cannot open ${chosen.name} (${error.message})`;
  }
  target.value = "";
  showStatus();
}

watchers.push(() => {
  if (file && paragraphs !== saved.paragraphs) writeTimer ??= setTimeout(write, WRITE_MILLISECONDS);
  showStatus();
});
addEventListener("stored", showStatus);
$("save").addEventListener("click", save);
$("open").addEventListener("click", () => $("opener").click());
$("opener").addEventListener("change", openSaved);
$("word").addEventListener("click", () => download(asDocx(), "docx"));
addEventListener("beforeunload", (event) => {
  if (storing) store();
  if (writeTimer) write();
  const isInAFile = paragraphs === saved.paragraphs && (saved.as !== DOWNLOAD || paragraphs === stored);
  if (!isInAFile && paragraphs !== unedited) event.preventDefault();
});
if (window.showSaveFilePicker) rememberedFile().then((earlier) => (remembered = earlier));
