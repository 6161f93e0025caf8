// The transcript as paragraphs of words, and its history. A paragraph is never changed, only replaced.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const original = data.document;
const GAP_CAUSES = {
  "no-words": "sound without words",
  damaged: "the file is damaged",
  dropped: "no audio was recorded",
  language: "an unknown language",
  unscripted: "not in the text",
};
const PAUSES_BY_WORDS = [[0, 2], [50, 1], [100, 0.5], [160, 0]];

const nameOf = ({ speaker, channel }) => speaker ?? (channel ? `Channel ${channel}` : "");
const headOf = (paragraph, start) => `[${clock(start)}]${nameOf(paragraph) && ` ${nameOf(paragraph)}:`}`;
const startOf = (paragraph) => (spoken(paragraph.words)[0] ?? paragraph).start;
const isSame = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);

function gapWord(gap) {
  const cause = gap.speech === false ? "music or noise" : GAP_CAUSES[gap.reason];
  const word = `[${(gap.end - gap.start).toFixed(1)} s: ${cause}]`.replaceAll(" ", "\u00a0"); // one word, to be typed over
  return { word, start: gap.start, end: gap.end, gap };
}

// Segments in paragraphs, as in paragraphs.py.
function grouped(segments) {
  const groups = [];
  let count = 0;
  for (const segment of segments) {
    const group = groups.at(-1);
    const pause = group && Math.max(segment.start - group.at(-1).end, 0);
    const isLong = PAUSES_BY_WORDS.some(([words, seconds]) => count >= words && pause >= seconds);
    if (!group || !["", nameOf(group[0])].includes(nameOf(segment)) || (segment.paragraph ?? isLong)) {
      groups.push([]);
      count = 0;
    }
    groups.at(-1).push(segment);
    count += segment.words.length;
  }
  return groups;
}

// A paragraph's `start` and `end` are those that it was made with. `opens` is true or false if someone has chosen.
function paragraphsOf(segments, gaps) {
  const made = grouped(segments).map((group) => ({
    speaker: group[0].speaker,
    channel: group[0].channel,
    opens: group[0].paragraph,
    words: group.flatMap(({ words }) => words),
  }));
  if (gaps.length && !made.length) made.push({ words: [] });
  for (const gap of gaps) {
    const own = made.filter(({ channel }) => !gap.channel || channel === gap.channel);
    const { words } = own.findLast(({ words }) => words[0]?.start <= gap.start) ?? own[0] ?? made[0];
    const at = words.findLastIndex((word) => word.start <= gap.start) + 1;
    words.splice(at, 0, { ...gapWord(gap), segment: (words[at - 1] ?? words[at])?.segment });
  }
  return made.map((paragraph) => ({ ...paragraph, start: paragraph.words[0].start, end: paragraph.words.at(-1).end }));
}

// The index of the original's segment that a word from elsewhere falls in.
function segmentAt(time, channel) {
  let index = Math.max(lastReached(original.segments, ({ start }) => start <= time), 0);
  while (index > 0 && original.segments[index].channel !== channel) index--;
  return original.segments[index]?.channel === channel ? index : original.segments.findIndex((s) => s.channel === channel);
}

const numbered = (segment, index) => ({ ...segment, words: segment.words.map((word) => ({ ...word, segment: index })) });
const unedited = paragraphsOf(original.segments.map(numbered), original.gaps);
const history = { past: [], future: [] }; // this tab's steps, each as the paragraphs before and after it
const watchers = []; // each is called after every change
let paragraphs = unedited;

function show(next) {
  paragraphs = next;
  for (const watcher of watchers) watcher();
}

// A change that `goesOn` from the one before is undone with it.
function change(next, goesOn = false) {
  const isOneStep = goesOn && history.past.at(-1)?.[1] === paragraphs;
  history.past.push([isOneStep ? history.past.pop()[0] : paragraphs, next]);
  history.future = [];
  show(next);
}

// The paragraphs with the change from `before` to `after` made in them, or null if those have changed otherwise since.
function patched(before, after) {
  if (before === paragraphs) return after;
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter - 1 && before[head] === after[head]) head++;
  while (head + tail < shorter - 1 && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const hunks = before.length === after.length
    ? before.flatMap((old, n) => (old === after[n] ? [] : [[[old], [after[n]]]]))
    : [[before, after].map((list) => list.slice(head, list.length - tail))];
  const result = [...paragraphs];
  for (const [old, made] of hunks) {
    const at = result.indexOf(old[0]);
    if (!old.every((paragraph, n) => at >= 0 && result[at + n] === paragraph)) return null;
    result.splice(at, old.length, ...made);
  }
  return result;
}

// Undo or redo a step. False if another tab has changed the same paragraph since.
function travel(isUndo) {
  const [from, to] = isUndo ? [history.past, history.future] : [history.future, history.past];
  const step = from.pop();
  const next = step && patched(...(isUndo ? step.toReversed() : step));
  if (next) to.push(step);
  show(next ?? paragraphs);
  return next !== null;
}

// The time that the words of a paragraph may take: its own, and the pauses that its neighbours leave.
function roomOf(index) {
  const [paragraph, before, after] = [paragraphs[index], paragraphs[index - 1], paragraphs[index + 1]];
  const until = after ? Math.min(after.start, after.words[0]?.start ?? Infinity) : original.duration;
  const from = before ? Math.max(before.end ?? before.start, before.words.at(-1)?.end ?? 0) : 0;
  const own = [paragraph.start, Math.max(paragraph.end ?? until, paragraph.start)];
  return { from, until, own, segment: segmentAt(paragraph.start, paragraph.channel) };
}

function split(index, count) {
  const whole = paragraphs[index];
  if (count <= 0 || count >= whole.words.length) return false;
  const parts = [whole.words.slice(0, count), whole.words.slice(count)];
  const second = { ...whole, opens: true, start: parts[1][0].start, end: Math.max(whole.end ?? 0, parts[1].at(-1).end), words: parts[1] };
  const first = { ...whole, start: Math.min(whole.start, parts[0][0].start), end: parts[0].at(-1).end, words: parts[0] };
  change(paragraphs.toSpliced(index, 1, first, second));
  return true;
}

// The words change places only where two channels were said at once.
function joinToPrevious(index) {
  const [first, second] = paragraphs.slice(index - 1, index + 1);
  const added = second.words.map((word, n) => (n ? word : { ...word, joined: true }));
  const words = [...first.words, ...added].sort((a, b) => a.start - b.start);
  change(paragraphs.toSpliced(index - 1, 2, { ...first, end: Math.max(first.end ?? 0, second.end ?? second.start), words }));
}

// Giving one speaker the name of another merges them.
function nameSpeaker(index, speaker, everywhere) {
  const isMeant = (paragraph, n) => n === index || (everywhere && nameOf(paragraph) === nameOf(paragraphs[index]));
  change(paragraphs.map((paragraph, n) => (isMeant(paragraph, n) ? { ...paragraph, speaker, isNamed: true } : paragraph)));
}
