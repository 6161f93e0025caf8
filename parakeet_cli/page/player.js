// Playing the recording, and lighting the word that is heard.
const player = $("player");
const LINGER_SECONDS = 0.5; // keeps the light from flickering between words
const STEP_SECONDS = 3;
const OTHER_LENGTH_SECONDS = 2;
const CONVERT = "Make a copy with `ffmpeg -i RECORDING copy.mp4`, and choose it:";
const SETTLE_MILLISECONDS = 400; // in which a scroll event is taken for the page's own
const LOOK_BACK_PARAGRAPHS = 50;
const TYPING_MILLISECONDS = 3000; // after a key in the text, the page does not scroll away from it
const EXACT_FILES = /\.(mp4|m4a|webm|wav|flac|ogg|opus)$/i; // browsers may seek seconds off in others, such as an mp3
const untried = [...data.links];
let heard = null; // the latest word: its paragraph's view, its index there, and its range
let [isFollowing, isPointerDown, typedAt] = [true, false, -Infinity];
let checkedAt = null; // the place to check that was last gone to

function playFrom(seconds) {
  player.currentTime = Math.max(seconds, 0);
  player.play().catch(() => {}); // a missing recording has its own message
  follow(true);
  light();
  [isCursorNewer, typedAt] = [false, -Infinity];
}

function togglePlay() {
  if (!player.paused) return player.pause();
  player.play().catch(() => {});
  follow(true);
}

function step(seconds) {
  player.currentTime = Math.max(player.currentTime + seconds, 0);
}

function changeSpeed(steps) {
  $("speed").selectedIndex = Math.min(Math.max($("speed").selectedIndex + steps, 0), $("speed").length - 1);
  player.defaultPlaybackRate = player.playbackRate = Number($("speed").value);
}

function follow(isWanted) {
  isFollowing = isWanted;
  $("follow").hidden = isWanted;
}

// A turn on one channel may go on through many on another. Of their latest words, it is the one that ends last.
function wordAt(time) {
  const last = lastReached(paragraphs, ({ start, words }) => (words[0]?.start ?? start) <= time);
  const latest = new Map();
  for (const view of views.slice(Math.max(last - LOOK_BACK_PARAGRAPHS, 0), last + 1).reverse()) {
    const { channel, words } = view.paragraph;
    const index = latest.has(channel) ? -1 : lastReached(words, ({ start }) => start <= time);
    if (index >= 0) latest.set(channel, { view, index, word: words[index] });
  }
  const reach = ({ word }) => (word.gap ? word.start : Math.min(word.end, time));
  return [...latest.values()].sort((a, b) => reach(b) - reach(a))[0];
}

function light(isStale = false) {
  const time = player.currentTime + 0.01; // a player rounds the time that it is given
  const now = wordAt(time);
  const isLit = Boolean(now) && time < now.word.end + LINGER_SECONDS;
  if (!isStale && now?.word === heard?.word && isLit === highlights.spoken.size > 0) return;
  const isStillAtPlace = checkedAt !== null && Math.abs(time - checkedAt) < STEP_SECONDS;
  const isTyping = performance.now() - typedAt < TYPING_MILLISECONDS;
  if (!isStale && !isStillAtPlace && now?.word !== heard?.word) isCursorNewer = false;
  heard = now && { ...now, range: wordRange(now.view, now.index) };
  highlights.spoken.clear();
  if (isLit) highlights.spoken.add(heard.range);
  if (isLit && isFollowing && !isTyping && !isStale && !isPointerDown) reveal(heard.range);
}

function animate() {
  light();
  if (!player.paused) requestAnimationFrame(animate);
}

function showTime() {
  const length = Number.isFinite(player.duration) ? player.duration : original.duration;
  Object.assign($("position"), { max: length, value: player.currentTime });
  $("time").textContent = `${clock(player.currentTime)} / ${clock(length)}`;
  $("play").textContent = player.paused ? "Play" : "Pause";
}

function trouble(message) {
  $("trouble").hidden = !message;
  $("trouble").firstChild.textContent = message;
}

// A link as the path that it stands for, even if that is not UTF-8.
const readable = (link) => new URLSearchParams(`path=${link}`).get("path");

function tryNextPlace() {
  if (untried.length) return void (player.src = untried.shift());
  if (player.src.startsWith("blob:")) return trouble(`This browser cannot play that file. ${CONVERT}`);
  const places = data.links.map(readable).join(" and ");
  const looked = places && ` The page looked for ${places}. If it is there, this browser cannot play it: make a copy with \`ffmpeg -i RECORDING copy.mp4\`.`;
  trouble(`The recording cannot be played from here.${looked} Choose it:`);
}

// What is wrong with the recording that has been loaded, if anything.
function faultOfRecording() {
  const [isChosen, excess] = [player.src.startsWith("blob:"), player.duration - original.duration];
  const isPart = original.part?.end !== undefined;
  if (!Number.isFinite(excess)) return `This recording states no length, so a click may not play its word. ${CONVERT}`;
  if (excess < -OTHER_LENGTH_SECONDS || (excess > OTHER_LENGTH_SECONDS && !isPart)) {
    return `The recording is ${clock(player.duration)} long, and the transcript ${clock(original.duration)}. If it is the wrong one, choose again:`;
  }
  if (!isChosen && !(player.seekable.length && player.seekable.end(0) > player.duration - 1)) {
    return "The server sends this recording only whole, so a click cannot play its word. Download it, and choose it:";
  }
  const [chosen] = $("chooser").files;
  const isOriginal = isChosen ? chosen.size === original.recordings?.[0].size || chosen.name === document.title : untried.length < data.links.length - 1;
  if (isOriginal && data.hasCopy) return `${readable(data.links[0])} is missing, and without it a click may not play its word. Choose it:`;
  if (isChosen && !isOriginal && !EXACT_FILES.test(chosen.name)) return `In this file a click may not play its word. ${CONVERT}`;
  return data.hasPicture && !player.videoWidth ? `This browser cannot show the recording's picture. ${CONVERT}` : "";
}

player.addEventListener("loadedmetadata", () => {
  player.hidden = !player.videoWidth;
  trouble(faultOfRecording());
});
player.addEventListener("timeupdate", () => {
  const hasPlayed = player.played.length > 0 && player.played.end(0) - player.played.start(0) > 1;
  const isMute = player.mozHasAudio === false || player.webkitAudioDecodedByteCount === 0;
  if (hasPlayed && isMute) trouble(`This browser cannot play the recording's sound. ${CONVERT}`);
});
for (const kind of ["loadedmetadata", "timeupdate", "play", "pause"]) player.addEventListener(kind, showTime);
player.addEventListener("error", tryNextPlace);
player.addEventListener("play", animate);
player.addEventListener("seeking", () => light());
player.addEventListener("click", togglePlay);
$("chooser").addEventListener("change", ({ target }) => {
  if (target.files.length) player.src = URL.createObjectURL(target.files[0]);
});
$("play").addEventListener("click", togglePlay);
$("back").addEventListener("click", () => step(-STEP_SECONDS));
$("speed").addEventListener("change", () => changeSpeed(0));
$("position").addEventListener("input", ({ target }) => {
  follow(true);
  player.currentTime = target.value;
});
$("follow").addEventListener("click", () => {
  follow(true);
  if (heard) reveal(heard.range);
});
// However the reader has moved away from the lit word, the page stays there until it is asked to follow.
main.addEventListener("scroll", () => {
  const isOurs = performance.now() - revealedAt < SETTLE_MILLISECONDS;
  const isTyping = performance.now() - typedAt < TYPING_MILLISECONDS;
  if (heard && !isOurs && !isTyping && !player.paused && !isInView(heard.range)) follow(false);
});
main.addEventListener("wheel", () => (revealedAt = -Infinity), { passive: true });
main.addEventListener("keydown", ({ key }) => (typedAt = isEditing && !/^(F\d|Escape)/.test(key) ? performance.now() : -Infinity));
main.addEventListener("pointerdown", () => (isPointerDown = isCursorNewer = true));
for (const kind of ["pointerup", "pointercancel"]) {
  addEventListener(kind, () => {
    if (isPointerDown && !player.paused && !getSelection().isCollapsed) follow(false);
    isPointerDown = false;
  });
}
watchers.push(() => light(true));
