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

function segmentsOf({ speaker, channel, opens, words }) {
  const runs = [];
  for (const word of spoken(words)) {
    if (runs.length && runs.at(-1)[0].segment === word.segment) runs.at(-1).push(word);
    else runs.push([word]);
  }
  return runs.map((run, index) => {
    const old = original.segments[run[0].segment] ?? { language: original.language, channel };
    const isItsEnd = run.at(-1).end >= old.words?.at(-1).start;
    return {
      ...old,
      ...(isItsEnd ? {} : { eou: undefined, eou_time: undefined, eou_probability: undefined }),
      start: run[0].start,
      end: run.at(-1).end,
      text: textOf(run),
      words: run.map(({ segment, joined, ...word }) => ({ ...word, speaker })),
      speaker,
      paragraph: index ? (run[0].joined || old.paragraph !== undefined ? false : undefined) : opens,
      check: `${checkOf([speaker ?? ""])}:${checkOf(textOf(run).split(/\s+/))}`,
      crc: `${crcOf(speaker ?? "")}:${crcOf(textOf(run).replace(/\s+/g, " "))}`,
    };
  });
}

function asJson() {
  const segments = paragraphs.flatMap(segmentsOf);
  const gaps = paragraphs.flatMap(({ words }) => words.flatMap((word) => word.gap ?? [])).sort((a, b) => a.start - b.start);
  return `${JSON.stringify({ ...original, text: segments.map(({ text }) => text).join(" "), gaps, segments })}\n`;
}

// A saved segment as its speakers' turns. Whichever of its `text` and `words` was changed by hand wins, as in `render`.
function turnsOf(segment, index, segments) {
  const [speakerSum, textSum] = (segment.crc ?? segment.check ?? ":").split(":");
  const start = segment.start ?? segments[index - 1]?.end ?? 0;
  const room = { from: start, until: segment.end ?? start, own: [start, segment.end ?? start] };
  const texts = segment.text?.split(/\s+/).filter(Boolean);
  const isTextNewer = texts && textSum !== (segment.crc ? crcOf(texts.join(" ")) : checkOf(texts));
  const words = isTextNewer ? retyped(segment.words ?? [], tokensOf(segment.text).map(([token]) => token), room) : segment.words;
  const isRenamed = !speakerSum || !crcOf(segment.speaker ?? "").endsWith(speakerSum);
  const turns = [];
  for (const word of words) {
    if (typeof word.word !== "string" || !(word.start <= word.end)) throw new Error("a word lacks its text or its times");
    const speaker = isRenamed ? segment.speaker ?? word.speaker : word.speaker ?? turns.at(-1)?.speaker ?? segment.speaker;
    if (!turns.length || turns.at(-1).speaker !== speaker) turns.push({ ...segment, speaker, start: word.start, words: [] });
    const joined = segment.paragraph === false && word === words[0] ? { joined: true } : {};
    turns.at(-1).words.push({ ...word, segment: segmentAt(word.start, segment.channel), ...joined });
    turns.at(-1).end = word.end;
  }
  return turns;
}

function fromJson(text) {
  const saved = JSON.parse(text);
  if (!Array.isArray(saved?.segments)) throw new Error("it is not a transcript");
  if (Math.abs(saved.duration - original.duration) > 1) throw new Error(`it is of another recording, ${clock(saved.duration)} long`);
  const opened = paragraphsOf(saved.segments.flatMap(turnsOf), saved.gaps ?? []);
  if (!opened.length) throw new Error("it has no words");
  return opened.map((paragraph) => ({ ...paragraph, isNamed: true }));
}

// As word.py writes it.
function asDocx() {
  const schemas = "http://schemas.openxmlformats.org"; // these are only names, and nothing is fetched
  const [kinds, relations] = ["application/vnd.openxmlformats-officedocument.wordprocessingml", `${schemas}/officeDocument/2006/relationships`];
  const escaped = (text) => text.replace(/(?![ \u00a0\u202f])[\p{C}\p{Z}]/gu, "").replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const run = (text, style = "") => `<w:r><w:rPr>${style}</w:rPr><w:t xml:space="preserve">${escaped(text)}</w:t></w:r>`;
  const spelling = (language) => (language ? `<w:lang w:val="${escaped(language)}"/>` : "");
  const said = ({ text, eou, language }) => run(` ${text}${eou ? " [EOU]" : ""}`, spelling(language));
  const body = grouped(paragraphs.flatMap(segmentsOf)).map((group) => run(headOf(group[0], group[0].start), "<w:b/>") + group.map(said).join(""));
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

function download(content, extension) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: `${data.name}.corrected.${extension}` }).click();
}
