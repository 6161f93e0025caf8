// Typing in the text, splitting and joining paragraphs, and naming speakers.
const UNDO_PAUSE_MILLISECONDS = 1500; // typing without one is undone as a whole
// Of the typing in one place: the words before it began, and how many at each end it has not reached. So a word that is
// deleted and typed again gets its time back.
let typing = null;

function setEditing(isWanted) {
  const place = selected();
  isEditing = isWanted;
  $("edit").ariaPressed = String(isWanted);
  for (const tool of document.querySelectorAll(".for-editing")) tool.hidden = !isWanted;
  main.classList.toggle("editing", isWanted);
  views.forEach(allowEditing);
  if (place) select(place.view, rangeOf(place.view, place.from, place.to));
  else if (heard) select(heard.view, wordRange(heard.view, heard.index));
  else if (views.length) placeCaret(0, 0);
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
  const result = { ...paragraphs[index], words: retyped(before, tokens.map(([token]) => token), roomOf(index), kept) };
  change(paragraphs.with(index, result), isNear && now - typing.at < UNDO_PAUSE_MILLISECONDS);
  typing = { before, kept, result, at: now };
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
  placeCaret(place.index, wider.from + wider.before.length + text.length);
}

main.addEventListener("beforeinput", (event) => {
  const [place, kind] = [selected(), event.inputType];
  if (!place || !event.cancelable) return;
  const { index, view, from, to } = place;
  const [isBackward, isDeleting] = [kind.endsWith("Backward"), kind.startsWith("delete")];
  if (kind.startsWith("history")) undoOrRedo(kind === "historyUndo");
  else if (kind === "insertParagraph" || kind === "insertLineBreak") {
    if (split(index, lastReached(view.tokens, (token) => token.index < from) + 1)) placeCaret(index + 1, 0);
  } else if (isDeleting && isBackward && to === 0 && index > 0) {
    const offset = textOf(paragraphs[index - 1].words).length + 1;
    joinToPrevious(index);
    placeCaret(index - 1, offset);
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
  if (text) typeText(selected(), text);
});

const typedName = () => $("speakerName").value.trim().replace(/\s+/g, " ");

function askForName(index) {
  const [old, dialog] = [nameOf(paragraphs[index]), $("naming")];
  $("speakers").replaceChildren(...[...new Set(paragraphs.map(nameOf))].map((name) => new Option(name)));
  Object.assign($("speakerName"), { value: "", placeholder: old });
  const askPlainly = () => {
    $("nameAll").textContent = old ? `Rename ${old} everywhere` : "Everywhere";
    $("merging").textContent = "";
  };
  askPlainly();
  $("speakerName").oninput = askPlainly;
  $("nameAll").onclick = (event) => {
    const name = typedName();
    if (!name || name === old || $("merging").textContent || paragraphs.every((paragraph) => nameOf(paragraph) !== name)) return;
    event.preventDefault();
    $("merging").textContent = `${name} is another speaker. Going on makes the two one, everywhere.`;
    $("nameAll").textContent = `Merge ${old || "these"} into ${name}`;
  };
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (dialog.returnValue && typedName()) nameSpeaker(index, typedName(), dialog.returnValue === "all");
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
