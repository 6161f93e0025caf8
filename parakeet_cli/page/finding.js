// Finding and replacing, by the rules of replacements.py: whole words in any case, whatever marks stand around them.
const PHRASE_PAUSE_SECONDS = 2;
const PARTS = /^(["'«“„‘([¿¡]*)(.*?)([,.?!…;:"'»“”’)\]]*)$/s;
let found = null; // the match that is shown

const partsOf = (text) => PARTS.exec(text).slice(1);
const folded = (text) => text.normalize().toUpperCase().toLowerCase().replaceAll("’", "'");
const phraseOf = (text) => text.split(/[\s-]+/).map((word) => folded(partsOf(word)[1])).filter(Boolean);
const isCapital = (text) => text.slice(0, 1) !== text.slice(0, 1).toLowerCase();
const capitalised = (text) => text.replace(PARTS, (_, lead, bare, tail) => lead + bare.slice(0, 1).toUpperCase() + bare.slice(1) + tail);

// Each has the `places` of its words, and those `before` and `after` it in the same turn.
function matches() {
  const wanted = phraseOf($("find").value).join(" ");
  const all = paragraphs.flatMap((paragraph, index) =>
    paragraph.words.flatMap((word, at) => (word.gap ? [] : { word, index, at, name: nameOf(paragraph) })));
  const result = [];
  for (let first = 0; wanted && first < all.length; first++) {
    const inTurn = (place) => (place?.name === all[first].name ? place : null);
    let phrase = "";
    for (let last = first; inTurn(all[last]); last++) {
      if (last > first && all[last].word.start - all[last - 1].word.end > PHRASE_PAUSE_SECONDS) break;
      phrase = [phrase, ...phraseOf(all[last].word.word)].filter(Boolean).join(" ");
      if (phrase === wanted) {
        result.push({ places: all.slice(first, last + 1), before: inTurn(all[first - 1]), after: inTurn(all[last + 1]) });
        first = last;
      }
      if (!phrase || !wanted.startsWith(`${phrase} `)) break;
    }
  }
  return result;
}

function rangeOfMatch({ places }) {
  const { index, at } = places[0];
  const range = wordRange(views[index], at);
  const end = wordRange(views[index], places.findLast((place) => place.index === index).at);
  range.setEnd(end.endContainer, end.endOffset);
  return range;
}

// The match is lit, and the focus stays where it is, so that the next key goes on finding or replacing.
function findNext(after = found?.places[0]) {
  const all = matches();
  const isLater = ({ places: [{ index, at }] }) => !after || index > after.index || (index === after.index && at > after.at);
  found = all.find(isLater) ?? all[0] ?? null;
  $("found").value = found ? `${all.indexOf(found) + 1} of ${all.length}` : "not found";
  highlights.found.clear();
  if (!found) return;
  follow(false);
  highlights.found.add(rangeOfMatch(found));
  reveal(views[found.places[0].index], rangeOfMatch(found));
}

function replace(chosen) {
  const texts = tokensOf($("replacement").value).map(([token]) => token);
  const changes = new Map(); // the words that take the place of each
  const now = (place) => place && (changes.get(place.word) ?? [place.word]).at(-1);
  const retype = (place, text) => changes.set(place.word, (changes.get(place.word) ?? [place.word]).with(-1, { ...now(place), word: text }));
  let previous = null;
  for (const { places, before: beside, after } of chosen) {
    const before = beside && !now(beside) ? previous : beside; // past words that have just been deleted
    const [first, last] = [now(places[0]), places.findLast(({ index }) => index === places[0].index).word];
    const [[lead, bare], tail, earlier] = [partsOf(first.word), partsOf(places.at(-1).word.word)[2], now(before)?.word];
    const opensSentence = !earlier || /[.?!]$/.test(earlier);
    for (const { word } of places) changes.set(word, []);
    previous = before;
    if (texts.length) {
      const written = [...texts];
      if (isCapital(bare) && opensSentence && written[0] === written[0].toLowerCase()) written[0] = capitalised(written[0]);
      written[0] = lead + written[0];
      written[written.length - 1] += written.at(-1).endsWith(".") ? tail.replace(/^\./, "") : tail;
      changes.set(places[0].word, spread(written, first.start, last.end, first.segment));
      continue;
    }
    const stop = tail.replaceAll(",", "") && tail;
    if (after && (lead || (opensSentence && isCapital(bare)))) {
      retype(after, lead + (opensSentence && isCapital(bare) ? capitalised(after.word.word) : after.word.word));
    }
    if (!opensSentence && (stop || (tail && !isCapital(earlier)))) retype(before, earlier.replace(/,$/, "") + stop);
  }
  const isChanged = ({ words }) => words.some((word) => changes.has(word));
  change(paragraphs.map((old) => (isChanged(old) ? { ...old, words: old.words.flatMap((word) => changes.get(word) ?? word) } : old)));
}

function replaceOne() {
  const place = found?.places[0];
  if (found) replace([found]);
  findNext(place && { index: place.index, at: place.at + tokensOf($("replacement").value).length - 1 });
}

function replaceAll() {
  const all = matches();
  if (all.length) replace(all);
  $("found").value = `${all.length} replaced`;
}

function forgetMatch() {
  found = null;
  highlights.found.clear();
}

// From the fields back to the text, with the match selected.
function leaveFinding() {
  if (found) select(views[found.places[0].index], rangeOfMatch(found));
  else main.focus();
  forgetMatch();
}

watchers.push(forgetMatch);
$("tools").addEventListener("submit", (event) => {
  event.preventDefault();
  if (document.activeElement === $("replacement")) replaceOne();
  else findNext();
});
$("find").addEventListener("input", forgetMatch);
$("replaceOne").addEventListener("click", replaceOne);
$("replaceAll").addEventListener("click", replaceAll);
