// Typing in the text, splitting and joining paragraphs, and naming speakers.
const UNDO_PAUSE_MILLISECONDS = 1500; // typing without one is undone as a whole
// Of the typing in one place: the words before it began, and how many at each end it has not reached. So a word that is
// deleted and typed again gets its time back. It ends when the cursor is moved.
let typing = null;
let clipped = null; // the latest words that were cut or copied, and their paragraph

function setEditing(isWanted) {
  const place = isCursorNewer && selected();
  isEditing = isWanted;
  $("edit").ariaPressed = String(isWanted);
  document.body.classList.toggle("editing", isWanted);
  views.forEach(allowEditing);
  if (place) select(place.view, rangeOf(place.view, place.from, place.to));
  else if (heard && (!player.paused || isInView(heard.range))) select(heard.view, wordRange(heard.view, heard.index));
  else if (views.length) placeCaret(firstInView(), 0);
}

function placeCaret(index, offset) {
  select(views[index], rangeOf(views[index], offset, offset));
}

function undoOrRedo(isUndo) {
  const before = paragraphs;
  if (!travel(isUndo)) notify("That step stays: another tab has changed the same paragraph since");
  const index = paragraphs.findIndex((paragraph, n) => paragraph !== before[n]);
  if (index < 0) return;
  const changed = paragraphs[index].words.findIndex((word, n) => word !== before[index]?.words[n]);
  placeCaret(index, views[index].tokens[changed]?.index ?? Infinity);
}

function readTyped(index, isComposing = false) {
  const [view, caret, now] = [views[index], selected(), performance.now()];
  const text = view.text.textContent;
  if (!isComposing && (view.text.childNodes.length !== 1 || view.text.children.length || /[\n\t]/.test(text))) {
    view.text.textContent = text.replace(/[\n\t]/g, " "); // one text node, as the ranges expect
    if (caret) placeCaret(index, caret.from);
  }
  const [old, tokens] = [paragraphs[index].words, tokensOf(text)];
  let kept = untouched(old, tokens, selected()?.to ?? Infinity);
  const isNear = typing?.result === paragraphs[index] && kept.head <= old.length - typing.kept.tail && old.length - kept.tail >= typing.kept.head;
  if (isNear) kept = { head: Math.min(kept.head, typing.kept.head), tail: Math.min(kept.tail, typing.kept.tail) };
  const before = isNear ? typing.before : old;
  const result = { ...paragraphs[index], words: retyped(before, textsOf(text), roomOf(index), kept) };
  change(paragraphs.with(index, result), isNear && now - typing.at < UNDO_PAUSE_MILLISECONDS);
  typing = { before, kept, result, at: now, caret: selected()?.from };
  isCursorNewer = true;
}

// The count of words at each end that an edit has not reached. It ends at the caret, which tells two equal words apart.
function untouched(old, tokens, caret) {
  const most = Math.min(old.length, tokens.length);
  let [head, tail] = [0, 0];
  const growTail = (from) => {
    while (head + tail < most && tokens.at(-1 - tail).index >= from && tokens.at(-1 - tail)[0] === old.at(-1 - tail).word) tail++;
  };
  growTail(caret);
  while (head + tail < most && tokens[head][0] === old[head].word) head++;
  growTail(0);
  return { head, tail };
}

function replaceText({ index, view, from, to }, text) {
  const old = view.text.textContent;
  view.text.textContent = old.slice(0, from) + text + old.slice(to);
  placeCaret(index, from + text.length);
  readTyped(index);
}

// A gap goes as a whole: the edit is widened to each that it reaches into, and kept apart from one that it touches.
function aroundGaps(place, isDeleting, isBackward) {
  const isCaret = isDeleting && place.from === place.to;
  const [low, high] = [place.from - (isCaret && isBackward), place.to + (isCaret && !isBackward)];
  const wider = { ...place, before: "", after: "" };
  place.view.tokens.forEach(({ index: start, 0: { length } }, n) => {
    if (!place.view.paragraph.words[n].gap) return;
    if (low < start + length && high > start) {
      Object.assign(wider, { from: Math.min(wider.from, start), to: Math.max(wider.to, start + length), isMet: true });
    } else if (low === start + length) Object.assign(wider, { before: " ", from: Math.min(wider.from, low), isMet: true });
    else if (high === start) Object.assign(wider, { after: " ", to: Math.max(wider.to, high), isMet: true });
  });
  return wider;
}

function typeText(place, text, isBackward = false, isDeleting = !text) {
  const wider = aroundGaps(place, isDeleting, isBackward);
  replaceText(wider, wider.before + text + wider.after);
  placeCaret(place.index, (typing.caret = wider.from + wider.before.length + text.length));
}

// The count of a paragraph's words that begin before a place in its text.
const wordsBefore = (view, offset) => lastReached(view.tokens, (token) => token.index < offset) + 1;

function split(index, count) {
  const whole = paragraphs[index];
  const [first, second] = [whole.words.slice(0, count), whole.words.slice(count)];
  if (!first.length || !second.length) return;
  change(paragraphs.toSpliced(index, 1,
    { ...whole, start: Math.min(whole.start, first[0].start), end: first.at(-1).end, words: first },
    { ...whole, start: second[0].start, end: Math.max(whole.end, second.at(-1).end), words: second }));
  placeCaret(index + 1, 0);
}

// The words change places only where two channels were said at once.
function joinToPrevious(index) {
  const [first, second] = paragraphs.slice(index - 1, index + 1);
  const words = [...first.words, ...onChannel(second.words, second, first)];
  if (first.channel !== second.channel) words.sort((a, b) => a.start - b.start);
  change(paragraphs.toSpliced(index - 1, 2, { ...first, end: Math.max(first.end, second.end), words }));
  placeCaret(index - 1, textOf(first.words).length + 1);
}

// Words that were cut out keep their times where they are pasted. Returns false for any other text.
function pasteMoved({ index, view, from, to }, text) {
  const isGone = (word) => paragraphs.every(({ words }) => !words.some((own) => own.start === word.start && own.word === word.word));
  if (from < to || !clipped?.words.length || textsOf(text).join(" ") !== textOf(clipped.words).replaceAll("\u00a0", " ")) return false;
  if (!clipped.words.every(isGone)) return false;
  const [paragraph, count] = [paragraphs[index], wordsBefore(view, from)];
  const [{ segment, start }] = clipped.words;
  const isReordered = paragraph.words.some((word, n) => word.segment === segment && n < count === word.start > start);
  if (isReordered) return false; // within its own sentence, which subtitles would put back in the order of time
  const words = paragraph.words.toSpliced(count, 0, ...onChannel(clipped.words, clipped.paragraph, paragraph));
  change(paragraphs.with(index, { ...paragraph, words }));
  placeCaret(index, textOf(words.slice(0, count + clipped.words.length)).length);
  return true;
}

// An arrow at the edge of a paragraph goes on to the next one. Returns false anywhere else.
function crossEdge(key, isByParagraph) {
  const [place, step] = [selected(), /Up|Left/.test(key) ? -1 : 1];
  if (!place || !views[place.index + step]) return false;
  const [text, caret] = [place.view.text, step < 0 ? place.from : place.to];
  const edge = step < 0 ? 0 : text.textContent.length;
  const lineAt = (offset) => [...rangeOf(place.view, offset, offset).getClientRects()].at(-1)?.top;
  const isAtEdge = /Up|Down/.test(key) ? isByParagraph || lineAt(caret) === lineAt(edge) : place.from === place.to && caret === edge;
  if (isAtEdge) placeCaret(place.index + step, step < 0 && !isByParagraph ? Infinity : 0);
  return isAtEdge;
}

main.addEventListener("beforeinput", (event) => {
  const [place, kind] = [selected(), event.inputType];
  if (!place || !event.cancelable) return;
  const { index, view, from, to } = place;
  const [isBackward, isDeleting] = [kind.endsWith("Backward"), kind.startsWith("delete")];
  if (from !== to || from !== typing?.caret) typing = null;
  if (kind.startsWith("history")) undoOrRedo(kind === "historyUndo");
  else if (kind === "insertParagraph" || kind === "insertLineBreak") split(index, wordsBefore(view, from));
  else if (isDeleting && isBackward && to === 0 && index > 0) joinToPrevious(index);
  else if (isDeleting && !isBackward && from === view.text.textContent.length && views[index + 1]) {
    joinToPrevious(index + 1);
  } else if ((isDeleting || kind === "insertText") && aroundGaps(place, isDeleting, isBackward).isMet) {
    typeText(place, isDeleting ? "" : event.data, isBackward);
  } else return;
  event.preventDefault();
});
// A dead key or an input method cannot be held back, so the gap is cleared away before it writes.
main.addEventListener("compositionstart", () => {
  const place = selected();
  if (place && aroundGaps(place, false, false).isMet) typeText(place, "", false, false);
});
main.addEventListener("input", (event) => readTyped(viewAt(event.target), event.isComposing));
main.addEventListener("paste", (event) => {
  if (!isEditing || !selected()) return;
  event.preventDefault();
  const text = event.clipboardData.getData("text/plain").replace(/[\s\p{Cc}]+/gu, " ");
  if (selected().from !== typing?.caret) typing = null;
  if (text && !pasteMoved(selected(), text)) typeText(selected(), text);
});
for (const kind of ["cut", "copy"]) {
  main.addEventListener(kind, () => {
    const { view, from, to } = selected() ?? {};
    clipped = view && { paragraph: view.paragraph, words: view.paragraph.words.slice(wordsBefore(view, from), wordsBefore(view, to)) };
  });
}
main.addEventListener("dragstart", (event) => event.preventDefault()); // dropped words would lose their times

// In the order in which they first speak.
const speakers = () => [...new Set(paragraphs.map(nameOf))].filter(Boolean);

// Giving one speaker the name of another merges them.
function nameSpeaker(index, speaker, everywhere) {
  const isMeant = (paragraph, n) => n === index || (everywhere && nameOf(paragraph) === nameOf(paragraphs[index]));
  if (speaker) change(paragraphs.map((paragraph, n) => (isMeant(paragraph, n) ? { ...paragraph, speaker } : paragraph)));
}

function askForName(index) {
  const [old, dialog] = [nameOf(paragraphs[index]), $("naming")];
  const typed = () => $("speakerName").value.trim().replace(/\s+/g, " ");
  const known = (names) => names.find((name) => name.toLowerCase() === typed().toLowerCase());
  const others = speakers().filter((name) => name !== old);
  $("speakers").replaceChildren(...others.map((name) => new Option(name)));
  Object.assign($("speakerName"), { value: "", placeholder: old });
  $("speakerName").oninput = () => {
    $("nameAll").textContent = old ? `Rename ${old} everywhere` : "Everywhere";
    $("merging").textContent = "";
  };
  $("speakerName").oninput();
  $("nameAll").onclick = (event) => {
    if (!known(others) || $("merging").textContent) return;
    event.preventDefault();
    $("merging").textContent = `${known(others)} is another speaker. Going on makes the two one, everywhere.`;
    $("nameAll").textContent = `Merge ${old || "these"} into ${known(others)}`;
  };
  dialog.querySelector("form").onsubmit = ({ submitter: { value } }) => {
    if (value) nameSpeaker(index, known(value === "all" ? others : speakers()) ?? typed(), value === "all");
  };
  dialog.showModal();
}

watchers.push(() => {
  $("undo").disabled = !history.past.length;
  $("redo").disabled = !history.future.length;
});
$("edit").addEventListener("click", () => setEditing(!isEditing));
$("undo").addEventListener("click", () => undoOrRedo(true));
$("redo").addEventListener("click", () => undoOrRedo(false));
