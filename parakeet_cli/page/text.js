// Showing the paragraphs. Each is plain text, and its words are marked by highlights, which leave the text alone.
const DOUBTFUL = 0.7; // of confidence: ordinary words are over 0.9, and misheard ones gather under this
const COLOURS = 8; // in page.css
const main = document.querySelector("main");
const highlights = {};
for (const name of ["overlap", "doubtful", "gap", "spoken", "match", "found"]) {
  highlights[name] = window.Highlight ? new Highlight() : new Set();
  CSS.highlights?.set(name, highlights[name]);
}
const views = []; // for each paragraph: its elements, and what they show
const colours = new Map();
let isEditing = false;
let isCursorNewer = false; // than the word that was last heard
let revealedAt = -Infinity; // when the page last scrolled itself

let noticeTimer = null;

// A passing word on what has just been done.
function notify(message) {
  $("notice").textContent = message;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("notice").textContent = ""), 4000);
}

const viewAt = (node) => views.findIndex(({ section }) => section.contains(node));

// Fillers are often doubtful, and are not worth a look. A term that took the place of the model's word always is.
const FILLER_WORD = new RegExp(`^(${data.fillers})$`);
const isDoubtful = ({ word, confidence, original }) =>
  Boolean(original) || (confidence < DOUBTFUL && !FILLER_WORD.test(keyOf(word)));

function kindOf(word) {
  if (word.gap) return "gap";
  if (isDoubtful(word)) return "doubtful";
  const overlap = original.overlaps[lastReached(original.overlaps, ({ start }) => start < word.end)];
  return overlap?.end > word.start ? "overlap" : null;
}

function rangeOf(view, from, to) {
  const range = new Range();
  const node = view.text.firstChild ?? view.text;
  range.setStart(node, Math.min(from, node.length ?? 0));
  range.setEnd(node, Math.min(to, node.length ?? 0));
  return range;
}

function wordRange(view, index) {
  const token = view.tokens[index];
  return rangeOf(view, token.index, token.index + token[0].length);
}

function offsetIn(view, node, offset) {
  const before = new Range();
  before.setStart(view.text, 0);
  before.setEnd(node, offset);
  return before.toString().length;
}

// The paragraph in which the selection begins, and the word there.
function selected() {
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
  const index = range ? viewAt(range.startContainer) : -1;
  if (index < 0) return null;
  const view = views[index];
  const from = offsetIn(view, range.startContainer, range.startOffset);
  const to = Math.min(offsetIn(view, range.endContainer, range.endOffset), view.text.textContent.length);
  const wordIndex = Math.max(lastReached(view.tokens, (token) => token.index <= from), 0);
  return { index, view, from, to, wordIndex, word: view.paragraph.words[wordIndex] };
}

function isInView(range) {
  const [box, frame] = [range.getBoundingClientRect(), main.getBoundingClientRect()];
  return box.height > 0 && box.top >= frame.top && box.bottom <= frame.bottom;
}

const firstInView = () => Math.min(lastReached(views, ({ section }) => section.offsetTop < main.scrollTop) + 1, views.length - 1);

function reveal(range) {
  if (isInView(range)) return;
  revealedAt = performance.now();
  main.scrollTop += range.getBoundingClientRect().top - main.getBoundingClientRect().top - main.clientHeight / 3;
}

function select(view, range) {
  (isEditing ? view.text : main).focus({ preventScroll: true });
  getSelection().setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  reveal(range);
  isCursorNewer = true;
}

// The whole text is one stop for the Tab key.
function allowEditing({ text }) {
  text.contentEditable = isEditing ? "plaintext-only" : "false";
  if (isEditing) text.tabIndex = -1;
  else text.removeAttribute("tabindex");
}

function newView() {
  const [section, head, time, name, text] = ["section", "h2", "time", "b", "p"].map((tag) => document.createElement(tag));
  head.append(time, " ", name);
  section.append(head, text);
  allowEditing({ text });
  return { section, time, name, text, marks: [] };
}

function unmark(view) {
  for (const [kind, range] of view.marks.splice(0)) highlights[kind].delete(range);
}

// Only what is on the screen is marked, since a browser goes through all ranges at every change.
function mark(view) {
  unmark(view);
  (view.isSeen ? view.paragraph.words : []).forEach((word, index) => {
    const kind = kindOf(word);
    if (kind) view.marks.push([kind, wordRange(view, index)]);
  });
  for (const [kind, range] of view.marks) highlights[kind].add(range);
}

const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) mark(Object.assign(target.view, { isSeen: isIntersecting }));
}, { root: main, rootMargin: "100% 0px" });

function draw(view, paragraph) {
  const name = nameOf(paragraph);
  if (name && !colours.has(name)) colours.set(name, colours.size % COLOURS);
  view.paragraph = paragraph;
  view.section.className = name ? `speaker-${colours.get(name)}` : "";
  view.time.textContent = clock(startOf(paragraph));
  view.name.textContent = name;
  view.text.lang = paragraph.words[0]?.language ?? original.language ?? "";
  view.tokens = tokensOf(view.text.textContent);
  if (textsOf(view.text.textContent).join(" ") !== textOf(paragraph.words)) { // else it is being typed
    view.text.textContent = textOf(paragraph.words);
    view.tokens = tokensOf(view.text.textContent);
  }
  mark(view);
}

watchers.push(() => {
  let first = 0; // the paragraphs before it, and as many at the end as are the same, are left alone
  while (first < paragraphs.length - 1 && views[first]?.paragraph === paragraphs[first]) first++;
  for (const view of views.splice(first + 1, views.length - paragraphs.length)) {
    unmark(view);
    view.section.remove();
  }
  const added = Array.from({ length: paragraphs.length - views.length }, newView);
  const next = views[first + 1]?.section ?? null;
  views.splice(first + 1, 0, ...added);
  for (const view of added) {
    view.section.view = view;
    sight.observe(main.insertBefore(view.section, next));
  }
  paragraphs.forEach((paragraph, index) => views[index].paragraph !== paragraph && draw(views[index], paragraph));
});
if (!paragraphs.length) main.textContent = "No speech was found.";
