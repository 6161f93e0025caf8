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

function gapWord(gap) {
  const cause = gap.speech === false ? "music or noise" : GAP_CAUSES[gap.reason];
  const word = `[${(gap.end - gap.start).toFixed(1)} s: ${cause}]`.replaceAll(" ", "\u00a0"); // one word, to be typed over
  return { word, start: gap.start, end: gap.end, gap };
}

function paragraphsOf({ segments, gaps }) {
  const made = data.paragraphStarts.map((first, index) => ({
    speaker: segments[first].speaker,
    channel: segments[first].channel,
    opens: segments[first].paragraph, // true or false if someone has chosen
    words: segments
      .slice(first, data.paragraphStarts[index + 1])
      .flatMap(({ words }, n) => words.map((word) => ({ ...word, segment: first + n }))),
  }));
  if (gaps.length && !made.length) made.push({ words: [] });
  for (const gap of gaps) {
    const own = made.filter(({ channel }) => !gap.channel || channel === gap.channel);
    const { words } = own.findLast(({ words }) => words[0]?.start <= gap.start) ?? own[0] ?? made[0];
    const at = words.findLastIndex((word) => word.start <= gap.start) + 1;
    words.splice(at, 0, { ...gapWord(gap), segment: (words[at - 1] ?? words[at])?.segment });
  }
  return made.map((paragraph) => ({ ...paragraph, start: paragraph.words[0].start }));
}

const unedited = paragraphsOf(original);
const history = { past: [], future: [] };
const watchers = []; // each is called after every change
let paragraphs = unedited;

const nameOf = ({ speaker, channel }) => speaker ?? (channel ? `Channel ${channel}` : "");
const headOf = (paragraph, start) => `[${clock(start)}]${nameOf(paragraph) && ` ${nameOf(paragraph)}:`}`;
const startOf = (paragraph) => (spoken(paragraph.words)[0] ?? paragraph).start;

function show(next) {
  paragraphs = next;
  for (const watcher of watchers) watcher();
}

// A change that `goesOn` from the one before is undone with it.
function change(next, goesOn = false) {
  if (!goesOn) history.past.push(paragraphs);
  history.future = [];
  show(next);
}

function travel(from, to) {
  if (!from.length) return;
  to.push(paragraphs);
  show(from.pop());
}

function withTexts(paragraph, texts, old = paragraph.words) {
  return { ...paragraph, words: retyped(old, texts, { start: paragraph.start }) };
}

function split(index, count) {
  const whole = paragraphs[index];
  if (count <= 0 || count >= whole.words.length) return false;
  const second = { ...whole, opens: true, start: whole.words[count].start, words: whole.words.slice(count) };
  change(paragraphs.toSpliced(index, 1, { ...whole, words: whole.words.slice(0, count) }, second));
  return true;
}

function joinToPrevious(index) {
  const [first, second] = paragraphs.slice(index - 1, index + 1);
  const words = second.words.map((word, n) => (n ? word : { ...word, joined: true }));
  change(paragraphs.toSpliced(index - 1, 2, { ...first, words: [...first.words, ...words].sort((a, b) => a.start - b.start) }));
}

// Giving one speaker the name of another merges them.
function nameSpeaker(index, speaker, everywhere) {
  const isMeant = (paragraph, n) => n === index || (everywhere && nameOf(paragraph) === nameOf(paragraphs[index]));
  change(paragraphs.map((paragraph, n) => (isMeant(paragraph, n) ? { ...paragraph, speaker } : paragraph)));
}
