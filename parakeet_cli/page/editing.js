// Typing in the text, splitting and joining paragraphs, and naming speakers.
const UNDO_PAUSE_MILLISECONDS = 1500; // typing without one is undone as a whole
let typing = null; // the words as they were before, so that one which is deleted and typed again gets its time back

function setEditing(isWanted) {
  isEditing = isWanted;
  $("edit").ariaPressed = String(isWanted);
  $("tools").hidden = !isWanted;
  main.classList.toggle("editing", isWanted);
  views.forEach(allowEditing);
}

function placeCaret(index, offset) {
  select(views[index], rangeOf(views[index], offset, offset));
}

function undoOrRedo(isUndo) {
  const before = paragraphs;
  travel(...(isUndo ? [history.past, history.future] : [history.future, history.past]));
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
  const goesOn = typing?.result === paragraphs[index];
  const before = goesOn ? typing.before : paragraphs[index].words;
  const result = withTexts(paragraphs[index], tokensOf(text).map(([token]) => token), before);
  change(paragraphs.with(index, result), goesOn && now - typing.at < UNDO_PAUSE_MILLISECONDS);
  typing = { before, result, at: now };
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

function typeText(place, text, isBackward = false) {
  const wider = aroundGaps(place, !text, isBackward);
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
main.addEventListener("input", (event) => readTyped(viewAt(event.target), event.isComposing));
main.addEventListener("paste", (event) => {
  if (!isEditing || !selected()) return;
  event.preventDefault();
  const text = event.clipboardData.getData("text/plain").replace(/[\s\p{Cc}]+/gu, " ");
  if (text) typeText(selected(), text);
});

function askForName(index) {
  const [old, dialog] = [nameOf(paragraphs[index]), $("naming")];
  $("speakers").replaceChildren(...[...new Set(paragraphs.map(nameOf))].map((name) => new Option(name)));
  Object.assign($("speakerName"), { value: "", placeholder: old });
  $("nameAll").textContent = old ? `Rename ${old} everywhere` : "Everywhere";
  dialog.returnValue = "";
  dialog.onclose = () => {
    const name = $("speakerName").value.trim().replace(/\s+/g, " ");
    if (dialog.returnValue && name) nameSpeaker(index, name, dialog.returnValue === "all");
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
