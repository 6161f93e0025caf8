// Find and Replace. Find ignores accents, fillers and punctuation, by the same rules as archive/index.py.
const PLAIN_LETTERS = { œ: "oe", æ: "ae", ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i", й: "й", ї: "ї", "’": "'", ʼ: "'" };
const [MARK, BREAK] = ["[^\\p{L}\\p{N} ]", "[^\\p{L}\\p{N}]+"];
const FILLER = `(?:${folded(data.fillers).text})`;
const MOST_LIT = 500; // matches around the one that is shown; a browser goes through all lit ranges at every change
const foldings = new WeakMap(); // of each paragraph
let found = null; // the match that is shown: the `index` of its paragraph, and its place `from` and `to` in the text
let cursor = null; // where the cursor was before a field took it
let typedField = null; // the field that was typed in since the last change, whose own Undo comes first

const isCapital = (text) => text.slice(0, 1) !== text.slice(0, 1).toLowerCase();
const capitalised = (text) => text.replace(/\p{L}/u, (letter) => letter.toUpperCase());
const phraseOf = (text) => text.toLowerCase().replaceAll("’", "'").match(/[\p{L}\p{N}]+('\p{L}+)*/gu)?.join(" ");

// The text without case and accents, and the place in the original of each of its characters.
function folded(text) {
  const [letters, places] = [[], []];
  for (const { 0: character, index } of text.matchAll(/\P{M}\p{M}*/gu)) {
    const lower = character.normalize().toUpperCase().toLowerCase();
    const plain = PLAIN_LETTERS[lower] ?? lower.normalize("NFKD").replace(/\p{M}/gu, "");
    letters.push(plain);
    places.push(...Array(plain.length).fill(index));
  }
  return { source: text, text: letters.join(""), places: [...places, text.length] };
}

// Turns a search into a regular expression for folded text. Punctuation counts only at the two ends of the search.
function patternOf(typed) {
  const [, opening, words, closing] = /^([^\p{L}\p{N}]*)(.*?)([^\p{L}\p{N}]*)$/u.exec(folded(typed).text);
  const eachLetter = /([\p{L}\p{N}])([^\p{L}\p{N}]*)(?=(.+))/gu; // with the punctuation after it, and then the rest
  const loose = words.replace(eachLetter, (_, letter, between, rest) => letter + allowedBetween(letter, between, rest));
  const literal = (marks) => marks.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(literal(opening) + loose + literal(closing), "gu");
}

// Returns a pattern for what the text may have after a letter, given what was typed there.
function allowedBetween(letter, typed, rest) {
  if (/\d/.test(letter) && /^\d/.test(rest)) {
    const beginsThousands = /^(\d{3})+(\D|$)/.test(rest); // 1,000 is 1000, but 1.5 is not 15
    if (beginsThousands) return "[^\\p{L}\\p{N}]?";
    return typed ? BREAK : "";
  }
  if (typed.includes(" ")) return `${BREAK}(?:${FILLER}${BREAK})*?`;
  return typed ? `(?:${BREAK})?` : `${MARK}?`;
}

function matchesIn(text, pattern) {
  return [...text.text.matchAll(pattern)].map(({ index, 0: { length } }) =>
    ({ from: text.places[index], to: text.places.find((place, n) => n >= index + length && place > text.places[index]) }));
}

function matches() {
  const pattern = patternOf($("find").value);
  return ($("find").value.trim() ? views : []).flatMap(({ paragraph, text }, index) => {
    if (foldings.get(paragraph)?.source !== text.textContent) foldings.set(paragraph, folded(text.textContent));
    return matchesIn(foldings.get(paragraph), pattern).map((match) => ({ ...match, index }));
  });
}

const rangeOfMatch = ({ index, from, to }) => rangeOf(views[index], from, to);

function allowQuoting() {
  $("quote").disabled = !found && (getSelection().isCollapsed || !main.contains(getSelection().anchorNode));
}

function showMatch(match) {
  found = match;
  $("found").value = "";
  for (const kind of ["found", "match"]) highlights[kind].clear();
  if (match) highlights.found.add(rangeOfMatch(match));
  allowQuoting();
}

// Show the match before or after the present place, or with a step of 0 the first from there on. The focus stays where it is.
function findNext(step, here = found ?? selected() ?? cursor) {
  const start = here && views[here.index] && (here === found || step || isInView(rangeOfMatch(here))) ? here : { index: firstInView(), from: 0, to: 0 };
  const [all, offset] = [matches(), step > 0 ? start.to : start.from];
  const earlier = lastReached(all, ({ index, from }) => index < start.index || (index === start.index && from < offset)) + 1;
  const number = (earlier - (step < 0) + all.length) % all.length;
  showMatch(all[number] ?? null);
  $("found").value = found ? `${number + 1} of ${all.length}` : $("find").value.trim() && "not found";
  if (!found) return;
  for (const match of all.slice(Math.max(number - MOST_LIT, 0), number + MOST_LIT)) highlights.match.add(rangeOfMatch(match));
  follow(false);
  reveal(rangeOfMatch(found));
  if (main.contains(document.activeElement)) select(views[found.index], rangeOfMatch(found));
}

// The text with a stretch replaced. Capitals and stops are mended as in replacements.py.
function spliced(text, { from, to }, typed) {
  const [before, old, after] = [text.slice(0, from), text.slice(from, to), text.slice(to)];
  const opensSentence = /(^|[.?!] )["'«“„‘([¿¡]*$/.test(before);
  const cased = (words) => (opensSentence && isCapital(old) && words[0] === words[0]?.toLowerCase() ? capitalised(words) : words);
  if (typed) return before + (typed === typed.toLowerCase() ? cased(typed) : typed) + after.slice(/[,.?!]$/.test(typed) && /^[,.?!]/.test(after));
  if (/\p{L}$/u.test(before) || /^[\p{L}'’]/u.test(after)) return before + after; // a part of a word
  const [, tail, rest] = /^([,.?!…;:"»“”)\]]*) ?(.*)/s.exec(after);
  if (opensSentence) return before + cased(rest);
  const [stop, earlier] = [tail.replaceAll(",", "") && tail, before.trimEnd()];
  const losesComma = stop || (tail && !isCapital(textsOf(earlier).at(-1) ?? ""));
  return `${losesComma ? earlier.replace(/,$/, "") : earlier}${stop} ${rest}`;
}

// The paragraph with one match replaced, or as it was if the match reaches into a gap.
function replaced(paragraph, text, match) {
  const typed = textsOf($("replacement").value).join(" ");
  const [old, texts] = [paragraph.words, textsOf(spliced(text, match, typed))];
  const [first, stop] = [match.from + 1, match.to].map((offset) => wordsBefore({ tokens: tokensOf(text) }, offset));
  const gone = old.slice(first - 1, stop);
  if (!gone.length || gone.some(({ gap }) => gap)) return paragraph;
  const added = timed(texts.slice(first - 1, texts.length - (old.length - stop)), gone, spanOf(gone), gone[0]);
  return { ...paragraph, words: old.toSpliced(first - 1, gone.length, ...added).map((word, n) => reworded(word, texts[n])) };
}

function replaceOne() {
  if (!found) return findNext(0);
  const [match, text] = [found, views[found.index].text.textContent];
  change(paragraphs.with(match.index, replaced(paragraphs[match.index], text, match)));
  const end = Math.max(views[match.index].text.textContent.length - (text.length - match.to), 0);
  findNext(1, { index: match.index, from: end, to: end });
}

// All takes only whole words that are spelt as typed, since nobody has looked at each. "Jon's" has one, and so has "l'ami".
function replaceAll() {
  const [pattern, wanted, all] = [patternOf($("find").value), phraseOf($("find").value), matches()];
  const isExact = (text, { from, to }) => phraseOf(text.slice(from, to)) === wanted && (!wanted
    || (/(^|[^\p{L}\p{N}'’-]|(^|\P{L})(\p{L}|qu)?['’])$/u.test(text.slice(0, from)) && /^($|[^\p{L}\p{N}'’-]|['’]s?(\P{L}|$))/u.test(text.slice(to))));
  const [next, indices] = [[...paragraphs], new Set(all.map(({ index }) => index))];
  let count = 0;
  for (const index of indices) {
    for (let left = Infinity; ; ) { // the characters after the last match that was tried
      const [old, text] = [next[index], textOf(next[index].words)];
      const match = matchesIn(folded(text), pattern).find((one) => text.length - one.from <= left && isExact(text, one));
      if (!match) break;
      [next[index], left] = [replaced(old, text, match), text.length - match.to];
      count += next[index] !== old;
    }
  }
  if (count) change(next);
  $("found").value = `${count} replaced${all.length > count ? `, ${all.length - count} similar left` : ""}`;
}

function startFinding(field) {
  cursor = selected() ?? cursor;
  field.focus();
  field.select();
}

// From the fields back to the text, with the match selected.
function leaveFinding() {
  const place = found ?? (cursor && views[cursor.index] ? cursor : { index: firstInView(), from: 0, to: 0 });
  showMatch(null);
  if (views.length) select(views[place.index], rangeOfMatch(place));
}

addEventListener("corrected", () => (typedField = null));
let searched = paragraphs;
watchers.push(() => searched !== (searched = paragraphs) && showMatch(null));
main.addEventListener("pointerdown", () => showMatch(null));
main.addEventListener("keydown", ({ key }) => /^(Arrow|Page|Home|End|F8)/.test(key) && showMatch(null));
$("tools").addEventListener("input", ({ target }) => (typedField = target));
$("find").addEventListener("input", () => findNext(0));
$("findPrevious").addEventListener("click", () => findNext(-1));
$("findNext").addEventListener("click", () => findNext(1));
$("replaceOne").addEventListener("click", replaceOne);
$("replaceAll").addEventListener("click", replaceAll);
