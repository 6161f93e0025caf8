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

// As `check_of` in records.py.
const checkOf = (texts) => texts.map((text) => (crc32(utf8(text)) & 255).toString(16).padStart(2, "0")).join("");

function segmentsOf({ speaker, opens, words }) {
  const runs = [];
  for (const word of spoken(words)) {
    if (runs.length && runs.at(-1)[0].segment === word.segment) runs.at(-1).push(word);
    else runs.push([word]);
  }
  return runs.map((run, index) => {
    const old = original.segments[run[0].segment] ?? { language: original.language };
    const isItsEnd = run.at(-1).end >= old.words?.at(-1).start;
    return {
      ...old,
      ...(isItsEnd ? {} : { eou: undefined, eou_time: undefined }),
      start: run[0].start,
      end: run.at(-1).end,
      text: textOf(run),
      words: run.map(({ segment, joined, ...word }) => ({ ...word, speaker })),
      speaker,
      paragraph: index ? (run[0].joined || old.paragraph !== undefined ? false : undefined) : opens,
      check: `${checkOf([speaker ?? ""])}:${checkOf(textOf(run).split(/\s+/))}`,
    };
  });
}

function asJson() {
  const segments = paragraphs.flatMap(segmentsOf);
  const gaps = paragraphs.flatMap(({ words }) => words.flatMap((word) => word.gap ?? [])).sort((a, b) => a.start - b.start);
  return `${JSON.stringify({ ...original, text: segments.map(({ text }) => text).join(" "), gaps, segments })}\n`;
}

// Laid out as `-f docx` is, so that `parakeet align` can read it back.
function asDocx() {
  const schemas = "http://schemas.openxmlformats.org"; // these are only names, and nothing is fetched
  const escaped = (text) => text.replace(/\p{Cc}/gu, "").replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const run = (text, isBold) => `<w:r>${isBold ? "<w:rPr><w:b/></w:rPr>" : ""}<w:t xml:space="preserve">${escaped(text)}</w:t></w:r>`;
  const shown = ({ gap, word }) => (!gap ? word : gap.speech === false || gap.reason === "unscripted" ? [] : "[inaudible]");
  const body = paragraphs.filter(({ words }) => words.flatMap(shown).length).map((paragraph) => {
    const head = headOf(paragraph, startOf(paragraph));
    return run(head, true) + run(` ${paragraph.words.flatMap(shown).join(" ")}`);
  });
  const spaced = (runs) => `<w:p><w:pPr><w:spacing w:after="160"/></w:pPr>${runs}</w:p>`;
  return zipped({
    "[Content_Types].xml": `<Types xmlns="${schemas}/package/2006/content-types">
      <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
      <Override PartName="/word/document.xml"
        ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`,
    "_rels/.rels": `<Relationships xmlns="${schemas}/package/2006/relationships"><Relationship Id="rId1"
      Type="${schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
    "word/document.xml": `<w:document xmlns:w="${schemas}/wordprocessingml/2006/main"><w:body>${
      [run(document.title, true), ...body].map(spaced).join("")}</w:body></w:document>`,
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
