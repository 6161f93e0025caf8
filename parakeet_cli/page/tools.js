// The places to check, quoting, and what each click and key does.
const DOUBLE_CLICK_MILLISECONDS = 300;
const LEAD_SECONDS = 1; // heard before a place to check

// In order of time: each gap and doubtful word, and each overlap.
function placesToCheck() {
  const isListed = (word) => word.gap || isDoubtful(word);
  const words = views.flatMap((view) => view.paragraph.words.flatMap((word, index) =>
    isListed(word) ? { start: word.start, label: word.word, kind: kindOf(word), view, index } : []));
  const overlaps = original.overlaps.map(({ start, end }) =>
    ({ ...wordAt((start + end) / 2), start, label: `${(end - start).toFixed(1)} s: two at once`, kind: "overlap" }));
  return [...words, ...overlaps].sort((a, b) => a.start - b.start);
}

function check({ start, view, index }) {
  checkedAt = start;
  playFrom(start - LEAD_SECONDS);
  if (view) select(view, wordRange(view, index));
}

// From the place that was last gone to while the cursor is still there, or else from the cursor, or from what is heard.
function checkNext(isBackward = false) {
  const [places, cursor] = [placesToCheck(), isCursorNewer ? selected()?.word?.start : undefined];
  const here = cursor ?? player.currentTime;
  const isStillThere = checkedAt !== null && here >= checkedAt - LEAD_SECONDS - 0.1 && here < checkedAt + STEP_SECONDS;
  const from = isStillThere ? checkedAt : here - 0.001;
  const others = places.filter(({ view, index }) => !isStillThere || view?.paragraph.words[index] !== selected()?.word);
  const next = isBackward ? others.findLast(({ start }) => start < from) : others.find(({ start }) => start > from);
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

// Each paragraph's part of the match or the selection, with the time of its own first word, and a mark for each gap.
function quotation() {
  const range = found ? rangeOfMatch(found) : getSelection().getRangeAt(0);
  return views.filter(({ text }) => range.intersectsNode(text)).flatMap((view) => {
    const [from, to] = [offsetIn(view, range.startContainer, range.startOffset), offsetIn(view, range.endContainer, range.endOffset)];
    const words = view.paragraph.words.filter((_, n) => view.tokens[n].index < to && view.tokens[n].index + view.tokens[n][0].length > from);
    const text = words.map(({ gap, word }) => (gap ? (gap.speech === false ? "[…]" : "[inaudible]") : word)).join(" ");
    return spoken(words).length ? `${headOf(view.paragraph, words[0].start)} ${text}` : [];
  }).join("\n");
}

// On plain http there is only the older way to the clipboard.
async function quote() {
  const text = $("quote").disabled ? "" : quotation();
  if (!text) return notify("Select the words to quote");
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const give = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", give);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", give);
    if (!isCopied) return notify("This browser does not let the page copy");
  }
  notify("Copied");
}

// While reading, the arrows go on from the cursor or from the word that was heard, or else from the top of the screen.
function move(words, paragraphCount) {
  const place = isCursorNewer && selected();
  const from = place ? { view: place.view, index: place.wordIndex } : heard;
  const isSeen = from?.view.tokens[from.index] && isInView(wordRange(from.view, from.index));
  let [at, index] = isSeen ? [views.indexOf(from.view) + paragraphCount, paragraphCount ? 0 : from.index + words] : [firstInView(), 0];
  if (index < 0) index = (views[--at]?.tokens.length ?? 0) - 1;
  else if (index >= views[at]?.tokens.length) [at, index] = [at + 1, 0];
  if (views[at]?.tokens[index]) select(views[at], wordRange(views[at], index));
}

function turnPage(step) {
  main.scrollTop += step * main.clientHeight * 0.8;
  placeCaret(firstInView(), 0);
}

function playSelected() {
  if (found) leaveFinding();
  if (selected()?.word) playFrom(selected().word.start);
}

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
  F9: quote,
};
const CONTROL_KEYS = {
  enter: playSelected,
  s: save,
  o: openFile,
  e: () => setEditing(!isEditing || (!isCursorNewer && Boolean(heard))), // while listening, it goes to the word that was heard
  f: () => startFinding($("find")),
  g: ({ shiftKey }) => findNext(shiftKey ? -1 : 1),
  h: () => (setEditing(true), startFinding($("find").value ? $("replacement") : $("find"))),
};
const EDITING_CONTROL_KEYS = {
  z: ({ shiftKey }) => undoOrRedo(!shiftKey),
  y: () => undoOrRedo(false),
  k: () => void (selected() && askForName(selected().index)),
};
for (let n = 1; n <= 9; n++) EDITING_CONTROL_KEYS[n] = () => void nameSpeaker(selected()?.index, speakers()[n - 1], false);

function actionOf({ key, code, target, altKey, ctrlKey, metaKey, shiftKey }) {
  if (altKey || $("naming").open) return null;
  const isByPlace = code.startsWith("Digit") || !/^[\x20-\x7e]+$/.test(key); // as on other scripts' layouts
  const letter = (isByPlace ? code.replace(/Key|Digit/, "") : key).toLowerCase();
  if (target.isContentEditable && !shiftKey) {
    if (key.startsWith("Arrow")) return () => crossEdge(key, ctrlKey);
    if (key.startsWith("Page") && !ctrlKey) return () => turnPage(key === "PageUp" ? -1 : 1);
    if (ctrlKey && ["Home", "End"].includes(key)) return () => (key === "Home" ? placeCaret(0, 0) : placeCaret(views.length - 1, Infinity));
  }
  if (ctrlKey || metaKey) return CONTROL_KEYS[letter] ?? (isEditing && target !== typedField && EDITING_CONTROL_KEYS[letter]);
  if (key === "Enter" && target === $("find")) return () => findNext(shiftKey ? -1 : 1);
  if (key === "Enter" && target === $("replacement")) return shiftKey ? replaceAll : replaceOne;
  if (key === "Escape" && $("tools").contains(target)) return leaveFinding;
  if (key === " " && target.matches("#position")) return togglePlay;
  return KEYS[key] ?? (!shiftKey && target.matches("main, body") && READING_KEYS[key]);
}

document.addEventListener("keydown", (event) => {
  const action = !event.isComposing && actionOf(event);
  if (action && action(event) !== false) event.preventDefault();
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
// A drag that leaves the text ends at the text's edge, and not at the start or the end of the page.
for (const kind of ["pointermove", "pointerup"]) {
  addEventListener(kind, ({ clientX, clientY }) => {
    const [frame, isDragging] = [main.getBoundingClientRect(), isPointerDown];
    if (!isDragging || (clientX < frame.right && clientY > frame.top) || !main.contains(getSelection().anchorNode)) return;
    const place = document.caretPositionFromPoint(Math.min(clientX, frame.left + main.clientWidth - 20), Math.max(clientY, frame.top + 1));
    requestAnimationFrame(() => main.contains(place?.offsetNode) && getSelection().extend(place.offsetNode, place.offset));
  }, true);
}
document.addEventListener("selectionchange", allowQuoting);
// Tab from the fields goes back to the cursor, and Shift+Tab from the text to the fields.
main.addEventListener("focus", ({ relatedTarget }) => {
  if (isEditing && main.contains(relatedTarget) && !isPointerDown) startFinding($("find"));
  else if ($("tools").contains(relatedTarget) && !isPointerDown) leaveFinding();
});
$("quote").addEventListener("click", quote);
// A click on a control leaves the keys, and the selection, with the text.
document.addEventListener("mousedown", (event) => {
  if (event.target.closest(":is(header, aside) :is(button, summary)")) event.preventDefault();
});
for (const [id, kind] of [["position", "pointerup"], ["speed", "change"]]) {
  let wasFocused = null;
  $(id).addEventListener("pointerdown", () => (wasFocused = main.contains(document.activeElement) ? document.activeElement : main));
  $(id).addEventListener(kind, () => setTimeout(() => {
    wasFocused?.focus({ preventScroll: true });
    wasFocused = null;
  }));
}
$("next").addEventListener("click", () => checkNext());
$("checks").addEventListener("toggle", listPlaces);
watchers.push(() => {
  clearTimeout(listing);
  listing = setTimeout(listPlaces, UNDO_PAUSE_MILLISECONDS);
});

restore();
listVersions();
$("versions").open = isSame(paragraphs, unedited);
$("checks").open = $("help").open = matchMedia("(min-width: 48rem)").matches;
listPlaces();
showTime();
tryNextPlace();
main.focus();
