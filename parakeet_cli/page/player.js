// Playing the recording, and lighting the word that is heard.
const player = $("player");
const LINGER_SECONDS = 0.5; // keeps the light from flickering between words
const STEP_SECONDS = 3;
const OTHER_LENGTH_SECONDS = 2;
const CONVERT = "Make a copy with `ffmpeg -i RECORDING copy.mp4`, and choose it:";
const untried = [...data.links];
let heard = null; // the latest word: its paragraph's view, its index there, and its range
let isFollowing = true;

function playFrom(seconds) {
  player.currentTime = Math.max(seconds, 0);
  player.play().catch(() => {}); // a missing recording has its own message
  follow(true);
}

function togglePlay() {
  if (player.paused) player.play().catch(() => {});
  else player.pause();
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

// Two channels' paragraphs can overlap, so the one before may still be going on.
function wordAt(time) {
  const index = lastReached(paragraphs, ({ start }) => start <= time);
  const latest = views.slice(Math.max(index - 1, 0), index + 1).flatMap((view) => {
    const at = lastReached(view.paragraph.words, ({ start }) => start <= time);
    return at < 0 ? [] : { view, index: at, word: view.paragraph.words[at] };
  });
  return latest.sort((a, b) => a.word.start - b.word.start).at(-1);
}

function light(isStale = false) {
  const time = player.currentTime + 0.01; // a player rounds the time that it is given
  const now = wordAt(time);
  const isLit = Boolean(now) && time < now.word.end + LINGER_SECONDS;
  if (!isStale && now?.word === heard?.word && isLit === highlights.spoken.size > 0) return;
  heard = now && { ...now, range: wordRange(now.view, now.index) };
  highlights.spoken.clear();
  if (isLit) highlights.spoken.add(heard.range);
  const isTyping = isEditing && document.activeElement.isContentEditable;
  if (isLit && isFollowing && !isTyping && !isStale) reveal(heard.view, heard.range);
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

player.addEventListener("loadedmetadata", () => {
  player.hidden = !player.videoWidth;
  if (player.src.startsWith("blob:") && Math.abs(player.duration - original.duration) > OTHER_LENGTH_SECONDS) {
    trouble(`That recording is ${clock(player.duration)} long, and the transcript ${clock(original.duration)}. If it is the wrong one, choose again:`);
  } else {
    trouble(data.isVideo && !player.videoWidth ? `If the recording has a picture, this browser cannot show it. ${CONVERT}` : "");
  }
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
  if (heard) reveal(heard.view, heard.range);
});
// However the reader has moved away from the lit word, the page stays there until it is asked to follow.
main.addEventListener("scroll", () => {
  const [box, frame] = [heard?.range.getBoundingClientRect(), main.getBoundingClientRect()];
  if (box && highlights.spoken.size && !player.paused && (box.bottom < frame.top || box.top > frame.bottom)) follow(false);
});
watchers.push(() => light(true));
