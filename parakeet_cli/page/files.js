// The transcript as a file: our JSON, or Word's docx.
const utf8 = (text) => new TextEncoder().encode(text);

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

// As in records.py.
const crcOf = (text) => crc32(utf8(text)).toString(16).padStart(8, "0");
const checkOf = (texts) => texts.map((text) => crcOf(text).slice(-2)).join("");

// A paragraph as segments of the JSON. Words that were moved out of their order begin a segment of their own.
function segmentsOf({ speaker, channel, words }) {
  const runs = [];
  for (const word of spoken(words)) {
    const last = runs.at(-1)?.at(-1);
    if (last && last.segment === word.segment && last.start <= word.start && !last.eou) runs.at(-1).push(word);
    else runs.push([word]);
  }
  return runs.map((run, index) => ({
    start: run[0].start,
    end: run.at(-1).end,
    text: textOf(run),
    language: run[0].language === undefined ? original.language : run[0].language,
    words: run.map(({ word, start, end, confidence, aligned, original }) =>
      ({ word, start, end, confidence, speaker, aligned, original })),
    channel: run[0].channel ?? channel,
    speaker,
    paragraph: !index,
    check: `${checkOf([speaker ?? ""])}:${checkOf(textOf(run).split(/\s+/))}`,
    crc: `${crcOf(speaker ?? "")}:${crcOf(textOf(run).replace(/\s+/g, " "))}`,
    ...run.at(-1).eou,
  }));
}

// `about` has the fields of an earlier version that are not those of this page, such as its duration.
function asJson(list, about = {}) {
  if (isSame(list, unedited)) return `${JSON.stringify(original)}\n`;
  const segments = list.flatMap(segmentsOf);
  const gaps = list.flatMap(({ words }) => words.flatMap((word) => word.gap ?? [])).sort((a, b) => a.start - b.start);
  return `${JSON.stringify({ ...original, ...about, text: segments.map(({ text }) => text).join(" "), gaps, segments })}\n`;
}

// A saved segment as its speakers' turns. Whichever of its `text` and `words` was changed by hand wins, as in `render`.
function turnsOf(segment, index, segments) {
  const [speakerSum, textSum] = (segment.crc ?? segment.check ?? ":").split(":");
  const start = segment.start ?? segments[index - 1]?.end ?? 0;
  const room = { from: start, until: segment.end ?? start, own: [start, segment.end ?? start] };
  const texts = segment.text?.split(/\s+/).filter(Boolean);
  const isTextNewer = texts && textSum !== (segment.crc ? crcOf(texts.join(" ")) : checkOf(texts));
  const words = isTextNewer ? retyped(segment.words ?? [], textsOf(segment.text), room) : segment.words;
  const isRenamed = !speakerSum || !crcOf(segment.speaker ?? "").endsWith(speakerSum);
  const turns = [];
  for (const word of words) {
    if (typeof word.word !== "string" || !(word.start <= word.end)) throw new Error("a word lacks its text or its times");
    const speaker = isRenamed ? segment.speaker ?? word.speaker : word.speaker ?? turns.at(-1)?.speaker ?? segment.speaker;
    if (!turns.length || turns.at(-1).speaker !== speaker) turns.push({ ...segment, speaker, start: word.start, words: [] });
    Object.assign(turns.at(-1), { end: word.end, eou: word === words.at(-1) && segment.eou }).words.push({ confidence: 1, ...word });
  }
  return turns;
}

let marks = null; // each word of this page with its second, gathered when first needed

// Two texts are of one recording if they give the same hash for it, or if most words of the other are said here at their time.
function isOfThisRecording(recordings, words) {
  if (recordings?.[0] && recordings[0].sha256 === original.recordings?.[0].sha256) return true;
  const markOf = ({ word, start }) => `${Math.round(start)} ${keyOf(word)}`;
  marks ??= new Set(original.segments.flatMap((segment) => segment.words.map(markOf)));
  return 2 * spoken(words).filter((word) => marks.has(markOf(word))).length > Math.min(spoken(words).length, marks.size);
}

function fromJson(text) {
  if (!/^\s*\{/.test(text)) throw new Error("it is not JSON; make JSON of it with `parakeet render FILE -o NEW.json`");
  const saved = JSON.parse(text);
  if (!Array.isArray(saved.segments)) throw new Error("it is not a transcript");
  const opened = paragraphsOf(saved.segments.flatMap(turnsOf), saved.gaps ?? []);
  if (!opened.length) throw new Error("it has no words");
  const isAnother = saved.recordings && original.recordings && !isOfThisRecording(saved.recordings, opened.flatMap(({ words }) => words));
  if (isAnother || Math.abs(saved.duration - original.duration) > 1) throw new Error("it is of another recording");
  return opened;
}

// As word.py writes it.
function asDocx() {
  const schemas = "http://schemas.openxmlformats.org"; // these are only names, and nothing is fetched
  const [kinds, relations] = ["application/vnd.openxmlformats-officedocument.wordprocessingml", `${schemas}/officeDocument/2006/relationships`];
  const escaped = (text) => text.replace(/(?![ \u00a0\u202f])[\p{C}\p{Z}]/gu, "").replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const run = (text, style = "") => `<w:r><w:rPr>${style}</w:rPr><w:t xml:space="preserve">${escaped(text)}</w:t></w:r>`;
  const spelling = (language) => (language ? `<w:lang w:val="${escaped(language)}"/>` : "");
  const said = ({ text, eou, language }) => run(` ${text}${eou ? " [EOU]" : ""}`, spelling(language));
  const body = paragraphs.map(segmentsOf).filter(({ length }) => length).map((group) => run(headOf(group[0], group[0].start), "<w:b/>") + group.map(said).join(""));
  const title = original.file ? [`<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>${run(document.title)}`] : [];
  const parts = {
    document: `<w:body>${[...title, ...body].map((runs) => `<w:p>${runs}</w:p>`).join("")}</w:body>`,
    styles: `<w:docDefaults><w:rPrDefault><w:rPr><w:sz w:val="22"/>${spelling(original.language)}</w:rPr></w:rPrDefault>
      <w:pPrDefault><w:pPr><w:spacing w:after="200"/></w:pPr></w:pPrDefault></w:docDefaults>
      <w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/></w:style>
      <w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/><w:rPr><w:b/><w:sz w:val="28"/></w:rPr></w:style>`,
    settings: `<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>`,
  };
  const links = (targets) => `<Relationships xmlns="${schemas}/package/2006/relationships">${Object.entries(targets).map(
    ([type, target]) => `<Relationship Id="${type}" Type="${relations}/${type}" Target="${target}"/>`).join("")}</Relationships>`;
  const typeOf = (name) => `<Override PartName="/word/${name}.xml" ContentType="${kinds}.${name.replace("document", "document.main")}+xml"/>`;
  return zipped({
    "[Content_Types].xml": `<Types xmlns="${schemas}/package/2006/content-types">
      <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
      ${Object.keys(parts).map(typeOf).join("")}</Types>`,
    "_rels/.rels": links({ officeDocument: "word/document.xml" }),
    "word/_rels/document.xml.rels": links({ styles: "styles.xml", settings: "settings.xml" }),
    ...Object.fromEntries(Object.entries(parts).map(([name, content]) =>
      [`word/${name}.xml`, `<w:${name} xmlns:w="${schemas}/wordprocessingml/2006/main">${content}</w:${name}>`])),
  });
}

// A zip archive, without compression.
function zipped(files) {
  const numbers = (size, ...values) => values.flatMap((value) => Array.from({ length: size }, (_, n) => (value >>> (8 * n)) & 255));
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const [path, text] of Object.entries(files)) {
    const [name, bytes] = [utf8(path), utf8(`<?xml version="1.0" encoding="UTF-8"?>${text}`)];
    const facts = [...numbers(2, 20, 0, 0, 0, 33), ...numbers(4, crc32(bytes), bytes.length, bytes.length), ...numbers(2, name.length, 0)];
    const head = [...numbers(4, 0x04034b50), ...facts, ...name];
    directory.push(...numbers(4, 0x02014b50), ...numbers(2, 20), ...facts, ...numbers(2, 0, 0, 0), ...numbers(4, 0, offset), ...name);
    entries.push(new Uint8Array(head), bytes);
    offset += head.length + bytes.length;
  }
  const count = entries.length / 2;
  const end = [...numbers(4, 0x06054b50, 0), ...numbers(2, count, count), ...numbers(4, directory.length, offset), 0, 0];
  return new Blob([...entries, new Uint8Array([...directory, ...end])]);
}

function download(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
