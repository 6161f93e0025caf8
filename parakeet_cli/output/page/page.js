const player = document.getElementById("player");
const missing = document.getElementById("missing");
const words = [...document.querySelectorAll("[data-start]")];
const byTime = [...words].sort((a, b) => a.dataset.start - b.dataset.start);
const LINGER_SECONDS = 0.5; // keeps the light from flickering between words
const READING_MILLISECONDS = 4000; // after the reader scrolls, the page does not follow the speech for this long
let lit = null;
let current = words[0]; // the one word that Tab stops at
let scrolledAt = -Infinity;

function playFrom(seconds) {
  player.currentTime = seconds;
  player.play().catch(() => {}); // a missing recording has its own message
  light();
}

function focusOn(word) {
  if (!word) return;
  current.removeAttribute("tabindex");
  current = word;
  word.tabIndex = 0;
  word.focus();
}

function light() {
  const time = player.currentTime + 0.01; // a player rounds the time that it is given
  const latest = byTime.findLast((word) => word.dataset.start <= time);
  const word = latest && time < Number(latest.dataset.end) + LINGER_SECONDS ? latest : null;
  if (word === lit) return;
  lit?.classList.remove("spoken");
  lit = word;
  lit?.classList.add("spoken");
  if (performance.now() - scrolledAt > READING_MILLISECONDS) lit?.scrollIntoView({ block: "nearest" });
}

function follow() {
  light();
  if (!player.paused) requestAnimationFrame(follow);
}

function showMissing(isMissing) {
  missing.hidden = !isMissing;
  player.hidden = isMissing;
}

document.querySelector("main").addEventListener("click", ({ target }) => {
  const seconds = target.dataset.start ?? target.dataset.from;
  if (seconds === undefined || !getSelection().isCollapsed) return; // selecting a quote plays nothing
  if (target.dataset.start) focusOn(target);
  playFrom(Number(seconds));
});

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("button, input, #player")) return;
  const section = current?.closest("section");
  const onWord = {
    ArrowRight: () => focusOn(words[words.indexOf(current) + 1]),
    ArrowLeft: () => focusOn(words[words.indexOf(current) - 1]),
    ArrowDown: () => focusOn(section.nextElementSibling?.querySelector("[data-start]")),
    ArrowUp: () => focusOn(section.previousElementSibling?.querySelector("[data-start]")),
    Enter: () => playFrom(Number(current.dataset.start)),
  };
  const toggle = () => (player.paused ? playFrom(player.currentTime) : player.pause());
  const action = event.key === " " ? toggle : event.target === current && onWord[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

for (const kind of ["wheel", "touchmove", "keyup"]) addEventListener(kind, () => (scrolledAt = performance.now()));
player.addEventListener("play", follow);
player.addEventListener("seeked", light);
player.addEventListener("error", () => showMissing(true));
missing.querySelector("input").addEventListener("change", ({ target }) => {
  showMissing(false);
  player.src = URL.createObjectURL(target.files[0]);
});
showMissing(Boolean(player.error) || !player.getAttribute("src"));
if (current) current.tabIndex = 0;
