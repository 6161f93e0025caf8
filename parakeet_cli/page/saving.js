// Saving corrections to a file, opening a file or an earlier version, and saying truly where the corrections are.
const WRITE_MILLISECONDS = 1000;
const JSON_FILES = { types: [{ description: "Transcript", accept: { "application/json": [".json"] } }] };
// Firefox gives each file on a disk its own storage.
const IS_KEPT_BY_PLACE = location.protocol === "file:" && navigator.userAgent.includes("Firefox");
const handles = new Map(); // of files, by id
let writableId = null; // of the file that this tab keeps up to date, once Save has been pressed here
let [writing, writeTimer, waitingWrites, fault] = [Promise.resolve(), null, 0, ""];

const isKeptUpToDate = () => Boolean(file?.id) && file.id === writableId;
const isInAFile = () => Boolean(file?.isSaved && file.name) || isSame(paragraphs, unedited);

function showStatus() {
  const kept = cannotStore ? "This browser cannot keep your corrections" : `Kept in this browser${IS_KEPT_BY_PLACE ? " until the page is moved" : ""}`;
  let text = `${kept}${cannotStore ? ": save them now" : `, and not yet saved to ${file?.id ? file.name : "a file"}`}`;
  if (isKeptUpToDate() && (writeTimer || waitingWrites)) text = `Saving to ${file.name}`;
  else if (file?.isSaved) text = file.name ? `Saved to ${file.name}` : `${kept}; check that the download has arrived`;
  else if (isInAFile() && !file?.id) text = "";
  $("status").textContent = fault ? `${fault}. ${text}` : text;
  $("status").classList.toggle("unsafe", Boolean(fault) || (cannotStore && !isKeptUpToDate() && !isInAFile()));
}

// A file's handle outlasts a reload only in IndexedDB. With a handle, it is stored there.
function storedHandle(id, handle) {
  return new Promise((resolve, reject) => {
    const opening = Object.assign(indexedDB.open("parakeet", 1), { onerror: reject });
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    opening.onsuccess = () => {
      const files = opening.result.transaction("files", "readwrite").objectStore("files");
      const request = attempt(() => (handle ? files.put(handle, id) : files.get(id))) ?? (reject(), {});
      Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject });
    };
  }).catch(() => null);
}

async function fileOf(handle) {
  const id = crypto.randomUUID();
  handles.set(id, handle);
  await storedHandle(id, handle);
  return { id, name: handle.name, modified: (await handle.getFile()).lastModified };
}

function setFile(next, cause = "") {
  refresh();
  [file, fault] = [next, cause];
  store();
}

// One write at a time, only to the file that the header names, and never over what another program has put there.
function write() {
  clearTimeout(writeTimer);
  [writeTimer, waitingWrites] = [null, waitingWrites + 1];
  showStatus();
  writing = writing.then(async () => {
    refresh();
    if (!isKeptUpToDate()) return;
    const [target, handle, written] = [file, handles.get(file.id), paragraphs];
    try {
      if (target.modified !== (await handle.getFile()).lastModified) throw new Error("something else has changed it");
      const stream = await handle.createWritable();
      await stream.write(asJson(written));
      await stream.close();
      const modified = (await handle.getFile()).lastModified;
      refresh();
      if (file?.id === target.id) setFile({ ...target, modified, isSaved: isSame(paragraphs, written) });
    } catch (error) {
      setFile(null, `Cannot write ${target.name} (${error.message.replace(/\.$/, "")})`);
    }
  }).finally(() => (waitingWrites--, showStatus()));
}

async function save() {
  refresh();
  const suggestedName = file?.name ?? `${data.name}.corrected.json`;
  try {
    const { id } = file ?? {};
    const handle = id && (handles.get(id) ?? (await storedHandle(id)));
    if (handle && (await handle.requestPermission({ mode: "readwrite" })) === "granted") handles.set(id, handle);
    else setFile(await fileOf(await window.showSaveFilePicker({ suggestedName, ...JSON_FILES })));
    writableId = handles.has(file?.id) ? file.id : null;
    write();
  } catch (error) {
    if (error.name === "AbortError") return; // the user has cancelled
    download(asJson(paragraphs), suggestedName); // this browser lets no page write to a file
    setFile({ isSaved: true });
  }
}

// Show another text, if the user agrees. Corrections that are in no file stay in the browser as an earlier version.
function open(list, name, opened = null) {
  refresh();
  if (!isInAFile()) {
    if (!confirm(`Your corrections are not yet in a file. Open ${name} in their place?`)) return;
    if (lastSeen) setAside(lastSeen);
  }
  file = null;
  change(reused(list));
  setFile(opened);
  listVersions();
}

async function openChosen(chosen, handle) {
  try {
    const list = fromJson(await chosen.text());
    open(list, chosen.name, { name: chosen.name, ...(handle && (await fileOf(handle))), isSaved: true });
  } catch (error) {
    const cause = error instanceof SyntaxError ? "its JSON is broken; `parakeet render` names the line" : error.message;
    fault = `Cannot open ${chosen.name} (${cause})`;
    showStatus();
  }
}

async function openFile() {
  if (!window.showOpenFilePicker) return $("opener").click();
  const [handle] = await showOpenFilePicker(JSON_FILES).catch(() => []);
  if (handle) openChosen(await handle.getFile(), handle);
}

function listVersions() {
  const items = (attempt(earlierVersions) ?? []).map(({ key, at, about, list }) => {
    const item = Object.assign(document.createElement("li"), { className: "row" });
    const add = (tag, textContent, onclick) => item.append(Object.assign(document.createElement(tag), { textContent, onclick }));
    add("span", at ? new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "From an earlier release");
    add("button", "Open", () => open(list, "the earlier version"));
    add("button", "Download", () => download(asJson(list, about), `${data.name}.earlier.json`));
    add("button", "Delete", () => confirm("Delete these corrections for good?") && (localStorage.removeItem(key), listVersions()));
    return item;
  });
  $("versions").hidden = !items.length;
  $("versions").lastChild.replaceChildren(...items);
}

watchers.push(showStatus);
addEventListener("corrected", () => {
  if (isKeptUpToDate()) writeTimer ??= setTimeout(write, WRITE_MILLISECONDS);
  showStatus();
});
$("save").addEventListener("click", save);
$("open").addEventListener("click", openFile);
$("opener").addEventListener("change", ({ target }) => openChosen(target.files[0]).then(() => (target.value = "")));
$("word").addEventListener("click", () => download(asDocx(), `${data.name}.corrected.docx`));
addEventListener("beforeunload", (event) => {
  if (!isInAFile() && !(file?.isSaved && !cannotStore)) event.preventDefault();
});
