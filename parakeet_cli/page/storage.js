// Keeping corrections in the browser. An entry holds one whole text, and belongs to exactly one transcript.
const STORAGE_KEY = `parakeet:3:${data.id}`;
const encodings = new WeakMap(); // of each paragraph, so that a key press encodes only the one that it has changed
let lastSeen = null; // the entry as this tab last read or wrote it
let cannotStore = false; // the storage is full, or turned off
// The file that Save writes, which all tabs share: its `name`, whether it `isSaved`, and where a page can write to it, the
// `id` of its handle and the time at which we left it `modified`. A download has no name.
let file = null;

function encoded(paragraph) {
  if (!encodings.has(paragraph)) {
    const words = paragraph.words.map(({ word, start, end, confidence, segment, ...rest }) =>
      [word, start, end, confidence, segment, ...(JSON.stringify(rest) === "{}" ? [] : [rest])]);
    encodings.set(paragraph, JSON.stringify({ ...paragraph, words }));
  }
  return encodings.get(paragraph);
}

function decoded(paragraph) {
  const words = paragraph.words.map(([word, start, end, confidence, segment, rest]) =>
    ({ word, start, end, confidence: confidence ?? undefined, segment: segment ?? undefined, ...rest }));
  return { ...paragraph, words };
}

// Paragraphs that the page has already stay the same objects, so that they are not drawn again, and Undo knows them.
function reused(list) {
  const known = new Map([...unedited, ...paragraphs].map((paragraph) => [encoded(paragraph), paragraph]));
  return list.map((paragraph) => known.get(encoded(paragraph)) ?? paragraph);
}

// The result of a step that needs the browser's storage, or null if that fails.
function attempt(step) {
  try {
    return step();
  } catch {
    return null;
  }
}

// Keep an entry as an earlier version, before something else takes its place.
const setAside = (entry) => attempt(() => localStorage.setItem(`${STORAGE_KEY}:${crcOf(entry)}`, entry));

function store() {
  const about = { duration: original.duration, overlaps: original.overlaps, recordings: original.recordings };
  const head = JSON.stringify({ version: 3, at: Date.now(), isEdited: !isSame(paragraphs, unedited), about, file });
  const entry = `${head.slice(0, -1)},"text":[${paragraphs.map(encoded)}]}`;
  cannotStore = !attempt(() => {
    const present = localStorage.getItem(STORAGE_KEY);
    if (present && present !== lastSeen) setAside(present);
    localStorage.setItem(STORAGE_KEY, entry);
    return (lastSeen = entry);
  });
  show(paragraphs);
}

// Show what another tab has stored since this one last looked. Returns true if there was anything.
function refresh() {
  return attempt(() => {
    const present = localStorage.getItem(STORAGE_KEY);
    if (!present || present === lastSeen || cannotStore) return false;
    const entry = JSON.parse(present);
    const list = reused(entry.text.map(decoded));
    [lastSeen, file] = [present, entry.file];
    show(list);
    return true;
  });
}

// Versions 1 and 2 count paragraphs that end at every long pause, even inside a turn.
const oldParagraphs = () => paragraphsOf(original.segments, original.gaps, 0);

// Versions 1 and 2 have a number in the place of a paragraph's words, if nobody changed them. They are read, and are left
// as they are. Those words are taken from this page: that very paragraph, or else what is said in its time.
function fromOldEntry({ paragraphs: stored }) {
  const made = oldParagraphs();
  const said = made.flatMap(({ words, channel }) => words.map((word) => [word, channel]));
  const byEnd = new Map(said.map(([word]) => [word.end, word]));
  return stored.map(({ speaker, channel, start, end, words }, n) => {
    const until = end ?? stored.slice(n + 1).find((next) => next.channel === channel)?.start ?? original.duration;
    if (Array.isArray(words)) {
      const own = words.map(({ speaker: _, joined, ...word }) => ({ ...word, language: byEnd.get(word.end)?.language, eou: byEnd.get(word.end)?.eou }));
      return { speaker, channel, words: own, start, end: until };
    }
    const same = made[words];
    if (same?.start === start && same.end === (end ?? same.end)) return { ...same, speaker };
    const inTime = said.filter(([word, own]) => own === channel && word.start >= start && word.start < until);
    return { speaker, channel, words: inTime.map(([word]) => word), start, end: until };
  });
}

// The entry that an earlier release stored for exactly this transcript. In version 2, the key leaves out the speakers.
function oldOwnEntry() {
  const made = oldParagraphs();
  const layout = crcOf(made.map(({ words }) => words.length).join());
  const [second, first] = [`2:${data.secondVersionId}:${layout}`, data.firstVersionId].map((id) => JSON.parse(localStorage.getItem(`parakeet:${id}`)));
  const isOurs = ({ words, speaker, isNamed }) => isNamed || Array.isArray(words) || made[words].speaker === speaker;
  return second ? second.paragraphs.every(isOurs) && second : first;
}

// The other corrected texts of this recording that the browser has, the latest first.
function earlierVersions() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith("parakeet:") && key !== STORAGE_KEY);
  if (!keys.length) return [];
  const starts = new Set(original.segments.map(({ start }) => start));
  const wording = (list) => JSON.stringify(list.flatMap(({ speaker, words }) => words.map(({ word, start }) => [speaker, word, start])));
  const shown = new Set([paragraphs, unedited].map(wording));
  return keys.flatMap((key) => attempt(() => {
    const entry = JSON.parse(localStorage.getItem(key));
    const stored = entry.text?.map(decoded) ?? entry.paragraphs;
    const words = stored.flatMap((paragraph) => (Array.isArray(paragraph.words) ? paragraph.words : []));
    const hasOurStarts = !entry.text && stored.length > 2 && 2 * stored.filter(({ start }) => starts.has(start)).length > stored.length;
    const isOurs = [data.id, data.secondVersionId, data.firstVersionId].some((id) => key.includes(id));
    if (entry.isEdited === false || !(isOurs || hasOurStarts || isOfThisRecording(entry.about?.recordings, words))) return null;
    const list = entry.text ? stored : fromOldEntry(entry);
    const text = wording(list);
    if (shown.has(text)) return null;
    shown.add(text);
    return { key, at: entry.at ?? 0, about: entry.about, list };
  }) ?? []).sort((a, b) => b.at - a.at);
}

function restore() {
  if (!refresh()) show(attempt(() => reused(fromOldEntry(oldOwnEntry()))) ?? unedited);
}

addEventListener("storage", ({ key }) => (key === null && lastSeen ? store() : refresh())); // null: it was cleared
for (const kind of ["pageshow", "focus", "visibilitychange"]) addEventListener(kind, refresh);
