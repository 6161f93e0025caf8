// Changing the transcript, and undoing that. The storage is read again before each change, and written after it.
const history = { past: [], future: [] }; // this tab's steps, each as the paragraphs before and after it

// The paragraphs with the change from `before` to `after` made in them, or null if another tab has changed the same ones.
function patched(before, after) {
  if (isSame(before, paragraphs)) return after;
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter - 1 && before[head] === after[head]) head++;
  while (head + tail < shorter - 1 && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [old, made] = [before, after].map((list) => list.slice(head, list.length - tail));
  const at = paragraphs.indexOf(old[0]);
  return at >= 0 && isSame(old, paragraphs.slice(at, at + old.length)) ? paragraphs.toSpliced(at, old.length, ...made) : null;
}

function commit(next) {
  [paragraphs, file] = [next, file && { ...file, isSaved: false }];
  store();
  dispatchEvent(new Event("corrected"));
}

// A change that `goesOn` from the one before is undone with it.
function change(next, goesOn = false) {
  const before = paragraphs;
  const merged = refresh() ? patched(before, next) : next;
  if (!merged) setAside(lastSeen);
  const isOneStep = goesOn && history.past.at(-1)?.[1] === paragraphs;
  history.past.push([isOneStep ? history.past.pop()[0] : paragraphs, merged ?? next]);
  history.future = [];
  commit(merged ?? next);
}

// Undo or redo a step. Returns false if another tab has changed the same paragraph since.
function travel(isUndo) {
  const [from, to] = isUndo ? [history.past, history.future] : [history.future, history.past];
  refresh();
  const step = from.pop();
  const next = step && patched(...(isUndo ? step.toReversed() : step));
  if (next) to.push(step);
  if (next) commit(next);
  else show(paragraphs);
  return next !== null;
}
