// Keeping corrections in the browser. An entry has the paragraphs, with an index in the place of words that are unchanged.
// Version 1 had only those. It is read, and is left as it is for the pages that wrote it.
const layout = crcOf(unedited.map(({ words }) => words.length).join());
const STORAGE_KEY = `parakeet:2:${data.id}:${layout}`;
const STORE_MILLISECONDS = 250; // after a key, so that typing never waits
const SAME_WORD_SECONDS = 0.3;
const uneditedIndex = new Map(unedited.map(({ words }, index) => [words, index]));
let [stored, storing, cannotStore] = [unedited, null, false];
let seen = []; // other entries that have been taken over or declined, each as it then was
let saved = { paragraphs: unedited, as: null }; // the latest to go to a file: its name, or that it was a download

const markOf = (key) => `${key} ${crcOf(JSON.stringify(entryAt(key).paragraphs))}`;
const isNamed = (brief, entry) => (entry.version ? brief.isNamed : brief.speaker && !/^Speaker \d+$/.test(brief.speaker));

function entryAt(key) {
  try {
    const entry = JSON.parse(localStorage.getItem(key));
    return entry?.paragraphs?.length ? entry : null;
  } catch {
    return null; // storage is off, or the entry is another program's
  }
}

function store() {
  clearTimeout(storing);
  storing = null;
  const briefs = paragraphs.map((paragraph) => ({ ...paragraph, words: uneditedIndex.get(paragraph.words) ?? paragraph.words }));
  const recording = { name: data.name, duration: original.duration };
  try {
    const savedAs = paragraphs === saved.paragraphs ? saved.as : null;
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ version: 2, recording, at: Date.now(), savedAs, seen, paragraphs: briefs }));
    [stored, cannotStore] = [paragraphs, false];
  } catch {
    cannotStore = true; // it is full, or turned off
  }
  dispatchEvent(new Event("stored"));
}

// What the page now calls whoever speaks at a time.
function speakerAt(time, channel) {
  return original.segments[segmentAt(time + 0.001, channel)]?.speaker;
}

// An entry of these very words. Paragraphs that the page has already stay the same objects.
function expanded(entry, isExact) {
  const known = new Map([...unedited, ...stored].map((paragraph) => [paragraph.start, paragraph]));
  return entry.paragraphs.map((brief) => {
    const base = unedited[brief.words];
    const speaker = isExact || brief.isNamed ? brief.speaker : base ? base.speaker : speakerAt(brief.start, brief.channel);
    const made = { ...base, ...brief, speaker, words: base?.words ?? brief.words };
    if (isExact && speaker !== speakerAt(brief.start, brief.channel)) made.isNamed = true;
    const old = known.get(brief.start);
    const fields = ({ speaker, opens, end, words }) => [speaker, opens, end, uneditedIndex.get(words) ?? words];
    return old && isSame(fields(old), fields(made)) ? old : made;
  });
}

// An entry of another text of this recording: each of its corrected paragraphs takes the place of what is said then.
function overlaid(entry) {
  let result = paragraphs;
  entry.paragraphs.forEach((brief, index) => {
    const sameSide = ({ channel }) => !channel || !brief.channel || channel === brief.channel;
    const until = entry.paragraphs.slice(index + 1).find(sameSide)?.start ?? Infinity;
    const isThen = ({ start, end }) => (start + end) / 2 >= brief.start && (start + end) / 2 < until;
    const named = isNamed(brief, entry) ? { speaker: brief.speaker, isNamed: true } : {};
    if (!Array.isArray(brief.words)) {
      if (named.speaker) result = result.map((p) => (sameSide(p) && isThen(p.words[0] ?? p) ? { ...p, ...named } : p));
      return;
    }
    const words = brief.words.map((word) => ({ ...word, segment: segmentAt((word.start + word.end) / 2, brief.channel) }));
    const made = { ...brief, speaker: speakerAt((words[0] ?? brief).start, brief.channel) ?? brief.speaker, ...named, words, isOverlaid: true };
    const rest = result.flatMap((old) => {
      if (!sameSide(old) || old.isOverlaid || !old.words.some(isThen)) return old;
      const parts = [old.words.filter((w) => !isThen(w) && w.start < brief.start), old.words.filter((w) => !isThen(w) && w.start >= brief.start)];
      return parts.filter(({ length }) => length).map((part) => ({ ...old, start: part[0].start, end: part.at(-1).end, words: part }));
    });
    result = rest.toSpliced(rest.findLastIndex(({ start }) => start <= brief.start) + 1, 0, made);
  });
  return result.map((paragraph) => (paragraph.isOverlaid ? { ...paragraph, isOverlaid: undefined } : paragraph));
}

// By its name and length or, if it may have been renamed, by what is said when.
function isOfThisRecording({ recording, paragraphs: briefs }) {
  const isAsLong = !recording || Math.abs(recording.duration - original.duration) < 1;
  if (!isAsLong || recording?.name === data.name) return isAsLong;
  const words = briefs.flatMap(({ words }) => (Array.isArray(words) ? spoken(words) : []));
  const isSaid = (word) => original.segments.some(({ start, end, words: own }) => start < word.end + 1 && end > word.start - 1
    && own.some((other) => Math.abs(other.start - word.start) < SAME_WORD_SECONDS && keyOf(other.word) === keyOf(word.word)));
  const starts = new Set(original.segments.map(({ start }) => start));
  const hasOurStarts = briefs.length > 2 && 2 * briefs.filter(({ start }) => starts.has(start)).length > briefs.length;
  return hasOurStarts || 2 * words.slice(0, 100).filter(isSaid).length > Math.min(words.length, 100);
}

// The key of the latest entry with corrections that this page lacks, if there is one.
function otherCorrections() {
  const shown = (list) => list.flatMap(({ speaker, words }) => spoken(words).map(({ word }) => [speaker, word]));
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith("parakeet:") && key !== STORAGE_KEY);
    const entries = keys.map((key) => [key, entryAt(key)]).filter(([, entry]) => entry && isOfThisRecording(entry));
    const unseen = entries.filter(([key]) => !seen.includes(markOf(key))).sort(([, a], [, b]) => (b.at ?? 0) - (a.at ?? 0));
    return unseen.find(([, entry]) => !isSame(shown(overlaid(entry)), shown(paragraphs)))?.[0];
  } catch {
    return undefined;
  }
}

function offer() {
  const key = otherCorrections();
  $("offer").hidden = !key;
  const answer = (isWanted) => () => {
    seen.push(markOf(key), ...(entryAt(key).seen ?? []));
    if (isWanted) change(overlaid(entryAt(key)));
    store();
    offer();
  };
  [$("takeOffer").onclick, $("declineOffer").onclick] = [answer(true), answer(false)];
}

// At the start, and whenever another tab has stored something. What has been typed here meanwhile stays.
function restore() {
  const firstKey = `parakeet:${data.firstVersionId}`;
  const [own, first] = [entryAt(STORAGE_KEY), entryAt(firstKey)];
  if (own) seen = own.seen;
  else if (first) seen = [markOf(firstKey)];
  const [before, entry] = [stored, own ?? first];
  const theirs = entry ? expanded(entry, !own) : unedited;
  const isTheirs = (list) => list.length === theirs.length && list.every((paragraph, n) => paragraph === theirs[n]);
  stored = [before, unedited].find(isTheirs) ?? theirs;
  if (entry?.savedAs) saved = { paragraphs: stored, as: entry.savedAs };
  show(patched(before, stored) ?? paragraphs);
}

watchers.push(() => {
  if (paragraphs !== stored) storing ??= setTimeout(store, STORE_MILLISECONDS);
});
addEventListener("storage", ({ key }) => {
  if (key === STORAGE_KEY && entryAt(key)) restore();
  else if (!entryAt(STORAGE_KEY) && paragraphs !== unedited && [STORAGE_KEY, null].includes(key)) store(); // it was cleared
});
document.addEventListener("visibilitychange", () => storing && store());
