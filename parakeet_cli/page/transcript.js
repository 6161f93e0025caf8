// The transcript as paragraphs, each with its own speaker and words. A paragraph is never changed, only replaced.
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
const LONG_TURN_WORDS = 100; // a shorter turn is one paragraph

const nameOf = ({ speaker, channel }) => speaker ?? (channel ? `Channel ${channel}` : "");
const headOf = (paragraph, start) => `[${clock(start)}]${nameOf(paragraph) && ` ${nameOf(paragraph)}:`}`;
const startOf = (paragraph) => (spoken(paragraph.words)[0] ?? paragraph).start;
const isSame = (a, b) => a.length === b.length && a.every((paragraph, n) => paragraph === b[n]);

function gapWord(gap) {
  const cause = gap.speech === false ? "music or noise" : GAP_CAUSES[gap.reason];
  const word = `[${(gap.end - gap.start).toFixed(1)} s: ${cause}]`.replaceAll(" ", "\u00a0"); // one word, to be typed over
  return { word, start: gap.start, end: gap.end, gap };
}

// Segments in paragraphs, as in documents.py.
function grouped(segments, longTurn) {
  const groups = [];
  let count = 0;
  for (const segment of segments) {
    const group = groups.at(-1);
    const pause = group && Math.max(segment.start - group.at(-1).end, 0);
    const mayEnd = group && (count >= longTurn || !nameOf(group[0]));
    const isLong = mayEnd && PAUSES_BY_WORDS.some(([words, seconds]) => count >= words && pause >= seconds);
    if (!group || !["", nameOf(group[0])].includes(nameOf(segment)) || (segment.paragraph ?? isLong)) {
      groups.push([]);
      count = 0;
    }
    groups.at(-1).push(segment);
    count += segment.words.length;
  }
  return groups;
}

// What a segment of the JSON says of itself goes to its words, which can then be moved.
function wordsOf({ words, language, eou, eou_time, eou_probability }, segment) {
  const own = words.map(({ speaker, ...word }) => ({ ...word, segment, language: language === original.language ? undefined : language }));
  return eou ? own.with(-1, { ...own.at(-1), eou: { eou, eou_time, eou_probability } }) : own;
}

// A paragraph's `start` and `end` are those that it was made with, so it keeps its time even when it is emptied.
function paragraphsOf(segments, gaps, longTurn = LONG_TURN_WORDS) {
  let number = 0;
  const made = grouped(segments, longTurn).map((group) => ({
    speaker: group[0].speaker,
    channel: group[0].channel,
    words: group.flatMap((segment) => onChannel(wordsOf(segment, number++), segment, group[0])),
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

// Words that go from one paragraph to another stay on their channel.
const onChannel = (words, from, to) => (from.channel === to.channel ? words : words.map((word) => ({ ...word, channel: word.channel ?? from.channel })));

const unedited = paragraphsOf(original.segments, original.gaps);
const watchers = []; // each is called after every change
let paragraphs = unedited;

function show(next) {
  paragraphs = next;
  for (const watcher of watchers) watcher();
}

// The time that the words of a paragraph may take: its own, and the pauses that its neighbours leave.
function roomOf(index) {
  const [paragraph, before, after] = [paragraphs[index], paragraphs[index - 1], paragraphs[index + 1]];
  const until = after ? Math.min(after.start, after.words[0]?.start ?? Infinity) : original.duration;
  const from = before ? Math.max(before.end, before.words.at(-1)?.end ?? 0) : 0;
  return { from, until, own: [paragraph.start, Math.max(paragraph.end, paragraph.start)] };
}
