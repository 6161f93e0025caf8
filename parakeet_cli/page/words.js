// Words and their times. A word is as in the JSON, with the index of its `segment`. A gap is a word that has `gap`.
const NEW_WORD_SECONDS = 0.4; // the most that an added word takes of a pause

const keyOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || text;
const textOf = (words) => words.map((word) => word.word).join(" ");
const spoken = (words) => words.filter((word) => !word.gap);
const tokensOf = (text) => [...text.matchAll(/[^ \t\n\r]+/g)];

function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(rest)}`;
}

// The index of the last item for which `isReached`, or -1.
function lastReached(items, isReached) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isReached(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// The pairs of indices of a longest common subsequence.
function common(old, typed) {
  const lengths = Array.from({ length: old.length + 1 }, () => new Uint16Array(typed.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = typed.length - 1; j >= 0; j--) {
      lengths[i][j] = old[i] === typed[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < old.length && j < typed.length; ) {
    if (old[i] === typed[j]) pairs.push([i++, j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

// Words that are left keep their times. New ones share those of the words that they replace, or of the pause.
function retyped(old, texts, emptyAt) {
  const words = [];
  let [i, j] = [0, 0];
  for (const [a, b] of [...common(old.map((word) => keyOf(word.word)), texts.map(keyOf)), [old.length, texts.length]]) {
    const [gone, added] = [old.slice(i, a), texts.slice(j, b)];
    const like = gone[0] ?? old[i - 1] ?? old[a] ?? emptyAt;
    const room = NEW_WORD_SECONDS * added.length;
    const start = gone[0]?.start ?? old[i - 1]?.end ?? Math.max(like.start - room, 0);
    const end = gone.at(-1)?.end ?? Math.max(Math.min(old[a]?.start ?? Infinity, start + room), start);
    const at = (count) => start + ((end - start) * added.slice(0, count).join("").length) / added.join("").length;
    const rounded = (count) => Math.round(at(count) * 1000) / 1000;
    added.forEach((word, n) => words.push({ word, start: rounded(n), end: rounded(n + 1), confidence: 1, segment: like.segment }));
    if (a < old.length) words.push(old[a].gap || old[a].word === texts[b] ? old[a] : { ...old[a], word: texts[b], confidence: 1 });
    [i, j] = [a + 1, b + 1];
  }
  return words;
}
