// Words and their times. A word is as in the JSON, with the number of its `segment`. A gap is a word that has `gap`.
// A word has a `language` or a `channel` if that is not the usual one, and `eou` if an utterance ends with it.
const NEW_WORD_SECONDS = 0.4; // the most that an added word takes of a pause

const keyOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || text;
const textOf = (words) => words.map((word) => word.word).join(" ");
const spoken = (words) => words.filter((word) => !word.gap);
const tokensOf = (text) => [...text.matchAll(/[^ \t\n\r]+/g)];
const textsOf = (text) => tokensOf(text).map(([token]) => token);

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

const rounded = (seconds) => Math.round(seconds * 1000) / 1000;

// Give times to new words. As many as are `gone` take one's place each; others share the span by their lengths.
function timed(texts, gone, [start, end], { segment, language, channel } = {}) {
  const at = (count) => rounded(start + ((end - start) * texts.slice(0, count).join("").length) / texts.join("").length);
  return texts.map((word, n) => {
    if (texts.length === gone.length && !gone[n].gap) return reworded(gone[n], word);
    const eou = n === texts.length - 1 ? gone.at(-1)?.eou : undefined;
    return { word, start: at(n), end: at(n + 1), confidence: 1, segment, language, channel, eou };
  });
}

const spanOf = (words) => [words[0].start, Math.max(words[0].start, words.at(-1).end)];
const reworded = (word, text) =>
  word.gap || word.word === text ? word : { ...word, word: text, confidence: 1, original: undefined };

// Words that are left keep their times. New ones share those of the words that they replace, or the pause beside them.
// `kept` counts the words at each end that are known to be untouched. The words have `room`, and were said in its `own`.
function retyped(old, texts, room, kept = { head: 0, tail: 0 }) {
  const middle = (list) => list.slice(kept.head, list.length - kept.tail);
  const pairs = [
    ...Array.from({ length: kept.head }, (_, n) => [n, n]),
    ...common(middle(old).map(({ word }) => keyOf(word)), middle(texts).map(keyOf)).map((pair) => pair.map((n) => n + kept.head)),
    ...Array.from({ length: kept.tail + 1 }, (_, n) => [old.length - kept.tail + n, texts.length - kept.tail + n]),
  ];
  const words = [];
  let [i, j] = [0, 0];
  for (const [a, b] of pairs) {
    const [gone, added, before, after] = [old.slice(i, a), texts.slice(j, b), old[i - 1], old[a]];
    const wanted = NEW_WORD_SECONDS * added.length;
    let span = room.own;
    if (gone.length) span = spanOf(gone);
    else if (before) {
      const start = Math.min(before.end, after?.start ?? Infinity);
      span = [start, Math.min(start + wanted, Math.max(after?.start ?? room.until, start))];
    } else if (after) span = [Math.max(after.start - wanted, Math.min(room.from, after.start)), after.start];
    words.push(...timed(added, gone, span, gone[0] ?? before ?? after));
    if (after) words.push(reworded(after, texts[b]));
    [i, j] = [a + 1, b + 1];
  }
  return words;
}
