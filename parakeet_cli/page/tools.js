// Finding and replacing, the places to check, quoting, and what each click and key does.
const DOUBLE_CLICK_MILLISECONDS = 300;
const LEAD_SECONDS = 1; // heard before a place to check

// Whole words, in any case.
function pattern() {
  const escaped = $("find").value.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, " +");
  return new RegExp(escaped ? `(?<![\\p{L}\\p{N}\u00a0])${escaped}(?![\\p{L}\\p{N}\u00a0])` : "(?!)", "giu");
}

let found = null;

function findNext() {
  const wanted = pattern();
  const all = views.flatMap((view, index) =>
    [...view.text.textContent.matchAll(wanted)].map((hit) => ({ index, view, from: hit.index, to: hit.index + hit[0].length })));
  const here = found ?? { index: 0, to: 0 };
  found = all.find(({ index, from }) => index > here.index || (index === here.index && from >= here.to)) ?? all[0];
  $("found").value = found ? `${all.indexOf(found) + 1} of ${all.length}` : "not found";
  if (!found) return;
  found.paragraph = paragraphs[found.index];
  follow(false);
  select(found.view, rangeOf(found.view, found.from, found.to));
}

function replaceOne() {
  if (found && found.paragraph === paragraphs[found.index]) {
    replaceText(found, $("replacement").value);
    found.to = found.from + $("replacement").value.length;
  }
  findNext();
}

function replaceAll() {
  const wanted = pattern();
  let count = 0;
  const next = paragraphs.map((paragraph) => {
    const before = count;
    const text = textOf(paragraph.words).replace(wanted, () => (count++, $("replacement").value));
    return count > before ? withTexts(paragraph, tokensOf(text).map(([token]) => token)) : paragraph;
  });
  if (count) change(next);
  $("found").value = `${count} replaced`;
}

// In order of time: each gap and doubtful word, and each overlap.
function placesToCheck() {
  const isListed = (word) => word.gap || word.confidence < DOUBTFUL;
  const words = views.flatMap((view) => view.paragraph.words.flatMap((word, index) =>
    isListed(word) ? { start: word.start, label: word.word, kind: kindOf(word), view, index } : []));
  const overlaps = original.overlaps.map(({ start, end }) =>
    ({ ...wordAt((start + end) / 2), start, label: `${(end - start).toFixed(1)} s: two at once`, kind: "overlap" }));
  return [...words, ...overlaps].sort((a, b) => a.start - b.start);
}

let checkedUntil = -1;

function check({ start, view, index }) {
  checkedUntil = start;
  playFrom(start - LEAD_SECONDS);
  if (view) select(view, wordRange(view, index));
}

function checkNext(isBackward = false) {
  const places = placesToCheck();
  const next = isBackward ? places.findLast(({ start }) => start < checkedUntil) : places.find(({ start }) => start > checkedUntil);
  if (places.length) check(next ?? places.at(isBackward ? -1 : 0));
}

let listing = null;

function listPlaces() {
  const places = placesToCheck();
  $("checks").firstChild.textContent = `${places.length} to check`;
  $("checks").lastChild.replaceChildren(...($("checks").open ? places : []).map((place) => {
    const [item, button, label] = ["li", "button", "mark"].map((tag) => document.createElement(tag));
    button.append(`${clock(place.start)} `, Object.assign(label, { className: place.kind, textContent: place.label }));
    button.addEventListener("click", () => check(placesToCheck().find(({ start }) => start >= place.start) ?? {}));
    item.append(button);
    return item;
  }));
}

// Each paragraph's part of the selection, with the time of its own first word.
function quotation() {
  const range = getSelection().getRangeAt(0);
  return views.filter(({ text }) => range.intersectsNode(text)).flatMap((view) => {
    const [from, to] = [offsetIn(view, range.startContainer, range.startOffset), offsetIn(view, range.endContainer, range.endOffset)];
    const words = view.paragraph.words.filter((_, n) => view.tokens[n].index < to && view.tokens[n].index + view.tokens[n][0].length > from);
    return words.length ? `${headOf(view.paragraph, words[0].start)} ${textOf(words)}` : [];
  }).join("\n");
}

// While reading, the arrows move from the word that was last chosen, or heard if that was later.
let chosen = null;

function move(words, paragraphCount) {
  const from = chosen ?? heard ?? { view: views[0], index: -1 };
  let [at, index] = [views.indexOf(from.view) + paragraphCount, paragraphCount ? 0 : from.index + words];
  if (index < 0) index = (views[--at]?.tokens.length ?? 0) - 1;
  else if (index >= views[at]?.tokens.length) [at, index] = [at + 1, 0];
  if (!views[at]?.tokens[index]) return;
  chosen = { view: views[at], index };
  select(chosen.view, wordRange(chosen.view, index));
}

const playSelected = () => selected()?.word && playFrom(selected().word.start);
const READING_KEYS = {
  " ": togglePlay,
  Enter: playSelected,
  ArrowRight: () => move(1, 0),
  ArrowLeft: () => move(-1, 0),
  ArrowDown: () => move(0, 1),
  ArrowUp: () => move(0, -1),
};
const KEYS = {
  Escape: togglePlay,
  F1: () => step(-STEP_SECONDS),
  F2: () => step(STEP_SECONDS),
  F3: () => changeSpeed(-1),
  F4: () => changeSpeed(1),
  F8: ({ shiftKey }) => checkNext(shiftKey),
};
const CONTROL_KEYS = { enter: playSelected, s: save };
const EDITING_CONTROL_KEYS = { z: ({ shiftKey }) => undoOrRedo(!shiftKey), y: () => undoOrRedo(false) };

function actionOf({ key, target, altKey, ctrlKey, metaKey, shiftKey }) {
  if (altKey || $("naming").open) return null;
  const isField = target.matches("input:not([type=range]), select");
  if (ctrlKey || metaKey) return CONTROL_KEYS[key.toLowerCase()] ?? (isEditing && !isField && EDITING_CONTROL_KEYS[key.toLowerCase()]);
  if (key === "Enter" && target.matches("h2 b")) return () => askForName(viewAt(target));
  return KEYS[key] ?? (!shiftKey && target.matches("main, body") && READING_KEYS[key]);
}

document.addEventListener("keydown", (event) => {
  const action = !event.isComposing && actionOf(event);
  if (!action) return;
  event.preventDefault();
  action(event);
});

let clicking = null;

main.addEventListener("click", ({ target, detail }) => {
  clearTimeout(clicking);
  const [index, place] = [viewAt(target), selected()];
  if (index < 0 || detail > 1 || !getSelection().isCollapsed) return; // selecting a quote plays nothing
  if (target.matches("time")) playFrom(startOf(paragraphs[index]));
  else if (isEditing && target.matches("b")) askForName(index);
  else if (isEditing && place?.word?.gap) select(place.view, wordRange(place.view, place.wordIndex));
  else if (!isEditing && target.matches("p") && place?.word) clicking = setTimeout(playFrom, DOUBLE_CLICK_MILLISECONDS, place.word.start);
});
for (const kind of ["play", "pause"]) player.addEventListener(kind, () => (chosen = null));
document.addEventListener("selectionchange", () => {
  $("quote").disabled = getSelection().isCollapsed || !main.contains(getSelection().anchorNode);
});
$("quote").addEventListener("mousedown", (event) => event.preventDefault()); // keeps the selection
$("quote").addEventListener("click", () => navigator.clipboard.writeText(quotation()));
$("tools").addEventListener("submit", (event) => {
  event.preventDefault();
  findNext();
  $("findNext").focus(); // so that Enter goes on finding, and splits nothing
});
$("find").addEventListener("input", () => (found = null));
$("replaceOne").addEventListener("click", replaceOne);
$("replaceAll").addEventListener("click", replaceAll);
$("next").addEventListener("click", () => checkNext());
$("checks").addEventListener("toggle", listPlaces);
watchers.push(() => {
  clearTimeout(listing);
  listing = setTimeout(listPlaces, UNDO_PAUSE_MILLISECONDS);
});

restore();
$("checks").open = $("help").open = matchMedia("(min-width: 48rem)").matches;
listPlaces();
showTime();
tryNextPlace();
main.focus();
