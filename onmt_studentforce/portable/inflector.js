// Runs a model.onnx in a browser or in Node. It needs only `npm install onnxruntime-web`.
//
//     const inflect = await load(await (await fetch("model.onnx")).arrayBuffer());
//     const { form, confidence, doubts } = await inflect("walk", "V;PST");
//     const analyze = await loadAnalyzer(await (await fetch("analyzer.onnx")).arrayBuffer());
//     const { lemma, tags } = await analyze("walked");
//
// It follows inflector.py step by step, and inflector.d.ts has its types.
// Written by `studentforce export`, of onmt-studentforce (MIT licence).

const FORMAT = 2;
const BLANK = "[\\t-\\r\\x1c- \\x85\\p{Z}]"; // as in Python
const NO_ANSWER = ["NO_ANSWER", ""];

export async function load(model) {
  const runner = new Runner(...(await opened(model, false)));
  return (word, tags = "", { guess = false } = {}) => runner.predict(word, tags, guess);
}

export async function loadAnalyzer(model) {
  const analyzer = new Analyzer(...(await opened(model, true)));
  return (word) => analyzer.analyze(word);
}

async function opened(model, analyzes) {
  const bytes = model instanceof Uint8Array ? model : new Uint8Array(model);
  const checksum = crc32(bytes.subarray(0, -8)).toString(16).padStart(8, "0");
  if (new TextDecoder().decode(bytes.subarray(-8)) !== checksum) {
    throw new Error("the model is damaged, or needs the inflector.js that came with it");
  }
  const card = readCard(bytes);
  if (card.format !== FORMAT) {
    throw new Error("this model needs the inflector.js that came with it");
  }
  if ("tag" in card !== analyzes) {
    throw new Error("load takes model.onnx, and loadAnalyzer takes analyzer.onnx");
  }
  const ort = await runtime();
  return [ort, await ort.InferenceSession.create(bytes), card];
}

// A browser gets the small build, which Node cannot run. Bundlers are to leave Node's out.
function runtime(forNode = "onnxruntime-web") {
  if (!globalThis.process?.versions?.node) return import("onnxruntime-web/wasm");
  return import(/* webpackIgnore: true */ /* @vite-ignore */ forNode);
}

// Reads tags as the model's table has them.
class Tags {
  constructor(card) {
    this.card = card;
    this.sets = new Set(card.sets.map(keyOf));
    this.known = new Set(card.sets.flat());
    this.precedes = new Set(card.precedes.map((pair) => pair.join(" ")));
  }

  read(text) {
    const { card } = this;
    const written = clean(text);
    const own = listed(splitTags(written).map((tag) => this.undotted(tag)).join(";"));
    const resolved = own.map((tag, i) => this.resolve(tag, i, own.length));
    const ordered = listed(resolved.join(";"), card.order);
    const all = [...atoms(ordered), ...card.implied];
    const lacking = [];
    for (const [name, values] of card.required) {
      if (all.some((tag) => nameOf(tag) === name)) continue;
      if (values.length === 1) all.push(...values);
      else lacking.push(name.toLowerCase());
    }
    const tags = sorted(new Set(all));
    const count = new Set(atoms(listed(written))).size;
    return {
      key: keyOf(tags),
      columns: tags.map((tag) => get(card.columns, tag)),
      doubts: count > card.most_tags ? [] : this.doubts(tags, ordered, lacking, written),
      cases: get(card.cases, this.partOfSpeech(tags)) ?? [],
      size: count,
    };
  }

  // `nom.pl` is two tags, unless it is known as one.
  undotted(tag) {
    const isKnown = (value) => Object.hasOwn(this.card.by_value, value);
    const parts = normalTag(tag).split(".");
    return !isKnown(normalTag(tag)) && parts.every(isKnown) ? parts.join(";") : tag;
  }

  // `PAST` may stand for `TENSE=PAST`, and the reverse, where nothing else is meant.
  resolve(tag, place, count) {
    const { features, order, by_value } = this.card;
    const name = nameOf(tag);
    let options = get(by_value, valueOf(tag)) ?? [];
    if (options.includes(tag) || features.includes(name)) return tag;
    if (name) {
      const fits = (own) =>
        own.startsWith(name) || own.startsWith("FEATURE_") || name.startsWith(own);
      options = options.filter((x) => fits(nameOf(x)) && !order.flat().includes(x));
    }
    if (options.length > 1 && count === features.length) {
      options = options.filter((x) => x === `${features[place]}=${valueOf(tag)}`);
    }
    return options.length === 1 ? options[0] : tag;
  }

  doubts(tags, ordered, lacking, written) {
    const isNew = this.known.size > 0 && !this.sets.has(keyOf(tags));
    if (isNew && this.namesNoCell(tags)) return [["NO_CELL", ""]];
    const unseen = tags.filter((tag) => !this.known.has(tag));
    const doubts = unseen.length
      ? unseen.map((tag) => ["UNSEEN_TAG", this.withNearest(tag, tags)])
      : lacking.map((name) => ["MISSING_FEATURE", name]);
    for (const [i, a] of ordered.entries()) {
      for (const b of ordered.slice(i + 1)) {
        if (this.precedes.has(`${b} ${a}`) && !this.precedes.has(`${a} ${b}`)) {
          return [...doubts, ["TAG_ORDER", `${b} before ${a}`]];
        }
      }
    }
    return !doubts.length && isNew && this.card.has_all_cells ? [["UNSEEN_CELL", written]] : doubts;
  }

  namesNoCell(tags) {
    const { word_tags, parts_of_speech, cells } = this.card;
    const lexical = get(word_tags, this.partOfSpeech(tags)) ?? [];
    const cell = tags.filter((tag) => !lexical.includes(tag));
    if (!cell.every((tag) => parts_of_speech.includes(tag))) return false;
    const known = cell.filter((tag) => this.known.has(tag));
    const wider = cells.filter((other) => known.every((tag) => other.includes(tag)));
    return !tags.length || (wider.length > 0 && wider.every((x) => x.length > known.length));
  }

  withNearest(tag, tags) {
    const others = sorted(this.known).filter((other) => !tags.includes(other));
    const nearest = best(others, (other) => {
      const completes = this.sets.has(keyOf(tags.map((x) => (x === tag ? other : x))));
      const sameColumn = nameOf(tag) !== "" && nameOf(tag) === nameOf(other);
      return similarity([...valueOf(tag)], [...valueOf(other)]) + 0.3 * completes + sameColumn;
    });
    return nearest ? `${tag} (the nearest is ${nearest})` : tag;
  }

  partOfSpeech(tags) {
    const names = tags.map((x) => x.replace(/^(U?POS|PART_OF_SPEECH|WORD_CLASS|CATEGORY)=/, ""));
    for (const own of [names, names.map((name) => name.split(".")[0])]) {
      const found = own.filter((name) => this.card.parts_of_speech.includes(name));
      if (found.length) return found.find((name) => /^(N|V|ADJ)/.test(name)) ?? found[0];
    }
    return "";
  }
}

// A graph, and the card that says what its numbers mean.
class Network {
  constructor(ort, session, card) {
    Object.assign(this, { Tensor: ort.Tensor, session, card, words: digests(card.words) });
  }

  // Finds the kinds of character in a word, with its main script, and what it mixes.
  marksOf(word) {
    const { kinds, caseless } = this.card;
    const isIn = (edges, code) => edges.findIndex((edge) => edge > code) % 2 === 1;
    const kindOf = (c) => Object.keys(kinds).find((kind) => isIn(kinds[kind], codeOf(c)));
    const all = [...word].map(kindOf).filter(Boolean);
    const own = new Set(all);
    const scripts = sorted(own).filter((mark) => mark.endsWith(" letters"));
    if (scripts.length > 1) {
      scripts.forEach((script) => own.delete(script));
      own.add(best(scripts, (script) => all.filter((mark) => mark === script).length));
      own.add("several scripts");
    }
    if (caseOf(word) === "mixed" && !caseless) own.add("a capital inside");
    return sorted(own);
  }

  inCase(word, letterCase) {
    const { dotless } = this.card;
    const upper = (text) => (dotless ? text.replaceAll("i", "İ") : text).toUpperCase();
    if (letterCase === "upper") return upper(word);
    const lower = (dotless ? word.replaceAll("I", "ı").replaceAll("İ", "i") : word).toLowerCase();
    return letterCase === "lower" ? lower : lower.replace(/\p{Lowercase}/u, upper);
  }

  symbols(word) {
    const { caseless, reads_phones, decomposed } = this.card;
    const text = caseless ? this.inCase(word, "lower") : word;
    return reads_phones ? text.split(" ") : [...(decomposed ? text.normalize("NFD") : text)];
  }

  // Runs the graph. A symbol that training never saw is numbered by its place, below 0.
  async search(word, columns) {
    const { letters, symbols, width, writes_phones, stem } = this.card;
    const own = this.symbols(word);
    const ids = Int32Array.from(own, (symbol, i) => get(letters, symbol) ?? -1 - i);
    const tags = Float32Array.from({ length: width }, (_, i) => columns.includes(i));
    const { form, confidence } = await this.session.run({
      word: new this.Tensor("int32", ids, [1, ids.length]),
      tags: new this.Tensor("float32", tags, [1, width]),
    });
    const texts = [...form.data].filter(Boolean).map((id) => (id < 0 ? own[-1 - id] : symbols[id]));
    const text = strip(texts.join(writes_phones ? " " : "").normalize());
    return [text.replaceAll(stem, () => shared(word, text)), confidence.data[0]];
  }

  // Spells a form as training did, unless its word is in the other Unicode form.
  spelled(form, word) {
    const { spelling, copies, writes_phones } = this.card;
    let [decomposed, usual] = spelling;
    if (writes_phones) return form.replace(/[^ ]+/g, (phone) => get(usual, phone) ?? phone);
    if (copies && word.normalize() !== word.normalize("NFD")) {
      usual = decomposed === (word !== word.normalize()) ? usual : {};
      decomposed = word !== word.normalize();
    }
    return form.replace(/.\p{M}*/gsu, (letter) => {
      const [base, ...marks] = decomposed ? letter.normalize("NFD") : letter;
      return get(usual, letter) ?? base + (get(usual, marks.join("")) ?? marks.join(""));
    });
  }
}

// Answers words and tags.
class Runner extends Network {
  constructor(ort, session, card) {
    super(ort, session, card);
    Object.assign(this, { tags: new Tags(card), given: digests(card.given) });
    this.joint = new RegExp(`[${card.joints.replace("-", "\\-")}]+`, "gu");
  }

  async predict(written, tags, guess) {
    const { card } = this;
    const cell = this.tags.read(tags);
    const text = card.reads_phones ? blankSplit(clean(written)).join(" ") : clean(written);
    const refused = (doubts) => this.prediction("", 0, doubts, false);
    const fault = this.fault(clean(written), cell);
    if (fault) return refused([["BAD_ROW", fault]]);

    const [word, back] = this.adapted(text, cell);
    const [parts, doubts] = this.lookUp(word, cell);
    const has = (effect) => doubts.some(([kind]) => card.doubts[kind][1].includes(effect));
    if (has("BLOCKS") || (has("NEEDS_GUESS") && !guess)) return refused(doubts);

    const forms = [];
    let chance = 1;
    for (const { readable, isGiven, stored } of parts) {
      const found = stored ?? (readable ? await this.search(readable, cell.columns) : ["", 0]);
      forms.push(found[0]);
      chance *= isGiven && !stored ? 1 : found[1];
    }
    const only = parts.length > 1 ? null : parts[0];
    if (!forms.every(Boolean)) {
      return refused(!only || only.readable ? [...doubts, NO_ANSWER] : doubts);
    }
    const traits = [only?.isKnown && "known word", has("NEEDS_GUESS") && "guess"].filter(Boolean);
    chance = calibrated(chance, traits.map((trait) => card.calibration[trait]));
    chance *= has("LOWERS") ? card.unmeasured : 1;
    const form = this.spelled(back(only ? forms[0] : this.joined(word, forms)), written);
    return this.prediction(form, chance, doubts, only?.isGiven);
  }

  prediction(form, confidence, found, isGiven) {
    const { doubts: sentences, reasons } = this.card;
    const doubts = found.map(([kind, subject]) => sentences[kind][0].replace("{0}", () => subject));
    return { form, confidence, doubts, reason: form && reasons[isGiven ? 1 : 0] };
  }

  fault(word, cell) {
    const { longest, most_tags, reads_phones } = this.card;
    const control = word.match(/[\0-\x1b\x7f]/)?.[0];
    const { length } = reads_phones ? blankSplit(word) : [...word];
    if (!word) return "the lemma is missing";
    if (control && "\t\r\n".includes(control)) return "a word holds a tab or a line break";
    if (control) return `a word holds the control character ${quoted(control)}`;
    if (length > longest) return `the lemma has ${length} characters, and the limit is ${longest}`;
    if (cell.size <= most_tags) return "";
    return `the row has ${cell.size} tags, and the limit is ${most_tags}`;
  }

  // Gives the word in the letter case and apostrophes of training, and the way back.
  adapted(word, { cases }) {
    const { apostrophes, own_apostrophes: known, copies } = this.card;
    if (this.words.has(wordDigest(word))) return [word, (form) => form];
    const own = caseOf(word);
    const changes = cases.length && own && own !== "mixed" && !cases.includes(own);
    const fresh = [...word].filter((c) => known && apostrophes.includes(c) && !known.includes(c));
    const rewritten = (text, letterCase, old, apostrophe) => {
      const replaced = old.reduce((rest, c) => rest.replaceAll(c, apostrophe), text);
      return changes ? this.inCase(replaced, letterCase) : replaced;
    };
    const back = (form) => rewritten(form, own, fresh.length ? [known[0]] : [], fresh[0]);
    return [rewritten(word, cases[0], fresh, known[0]), copies ? back : (form) => form];
  }

  // Finds the cell in the table, or else all that training never showed.
  lookUp(word, cell) {
    const { card } = this;
    const stored = get(get(card.forms, word) ?? {}, cell.key);
    if (stored) return [[{ isGiven: true, stored }], []];
    const isKnown = this.words.has(wordDigest(word));
    const [readable, unseen] = this.readable(word);
    if (isKnown && this.given.has(cellDigest(word, cell.key))) {
      return [[{ isGiven: true, readable }], []];
    }
    const shape = isKnown ? [] : this.shapeDoubts(word);
    const names = word.split(this.joint).filter(Boolean);
    if (names.length > 1 && shape.some(([, mark]) => ["a space", "a hyphen"].includes(mark))) {
      const found = names.map((name) => this.lookUp(name, cell));
      const doubts = [...shape, ...found.flatMap(([, own]) => own)];
      const distinct = new Map(doubts.map((doubt) => [String(doubt), doubt]));
      return [found.flatMap(([parts]) => parts), [...distinct.values()]];
    }
    const unit = card.reads_phones ? "phone" : "letter";
    const letters = unseen.map((symbol) => ["UNSEEN_SYMBOL", `${unit} ${quoted(symbol)}`]);
    return [[{ isKnown, readable }], [...cell.doubts, ...(letters.length ? letters : shape)]];
  }

  // Puts a word into known letters, where none are copied, and lists those that are lost.
  readable(word) {
    const { copies, letters, reads_phones: spaced } = this.card;
    const canRead = (text) => this.symbols(text).every((x) => Object.hasOwn(letters, x));
    if (copies || canRead(word)) return [word, []];
    const inKnownCase = (letter) => {
      const cases = spaced ? [] : ["lower", "upper"].map((own) => this.inCase(letter, own));
      return [letter, ...cases].find(canRead) ?? "";
    };
    const own = spaced ? word.split(" ") : [...word];
    const bare = (letter) => (spaced ? "" : [...letter.normalize("NFD")].map(inKnownCase).join(""));
    const guessed = own.map((letter) => inKnownCase(letter) || bare(letter)).filter(Boolean);
    return [guessed.join(spaced ? " " : ""), [...new Set(own.filter((x) => !inKnownCase(x)))]];
  }

  shapeDoubts(word) {
    const { marks, rare_marks } = this.card;
    if (!marks) return [];
    const fresh = this.marksOf(word).filter((mark) => !marks.includes(mark));
    return fresh.map((mark) => [rare_marks.includes(mark) ? "RARE_SHAPE" : "UNSEEN_SHAPE", mark]);
  }

  // Joins the forms of a compound's parts. Another script keeps the word's own joints.
  joined(word, forms) {
    if (this.card.writes_phones) return forms.join(" ");
    if (forms.every((form) => /^(\/.+\/|\[.+\])$/.test(form))) {
      return forms[0][0] + forms.map((form) => form.slice(1, -1)).join(" ") + forms[0].at(-1);
    }
    const joints = [...word.matchAll(this.joint)].filter(({ index }) => index > 0);
    return forms.map((form, i) => (i ? joints[i - 1][0] : "") + form).join("");
  }
}

// Finds the lemmas and tags of words.
class Analyzer extends Network {
  async analyze(word) {
    const { card } = this;
    const form = this.adapted(clean(word));
    const stored = get(card.forms, form);
    let [text, confidence] = !stored && this.isReadable(form) ? await this.search(form, []) : [""];
    const parts = text.split(card.tag); // The network writes that sign around each tag.
    let lemma = strip(parts.filter((_, i) => i % 2 === 0).join(""));
    let tags = parts.filter((_, i) => i % 2).join(";");
    if (stored) [lemma, tags, confidence] = stored;
    else if (!lemma) {
      if (!form || /\p{L}/u.test(form)) return { lemma: "", tags: "", confidence: 0 };
      const name = /\p{N}/u.test(form) ? "NUM" : /^\p{P}/u.test(form) ? "PUNCT" : "SYM";
      return { lemma: form, tags: card.is_of_treebank ? name : "", confidence: 1 };
    } else if (this.words.has(wordDigest(form))) {
      confidence = 1 - card.unattested * (1 - confidence);
    } else if ([...form].length < card.shortest || !this.marksOf(form).every(this.isUsual)) {
      confidence *= card.unmeasured;
    }
    return { lemma: this.spelled(lemma, ""), tags: get(card.spelled, tags) ?? tags, confidence };
  }

  isUsual = (mark) => this.card.marks.includes(mark);

  // Spells a word as training had it, or else in a letter case that training has.
  adapted(word) {
    const { set_aside, cases } = this.card;
    const letters = [...word.normalize("NFD")].filter((c) => !set_aside.includes(c));
    const form = letters.join("").normalize();
    const own = caseOf(form);
    if (own !== "title" && own !== "upper") return form;
    const forms = [...new Map([own, "title", "lower"].map((x) => [this.inCase(form, x), x]))];
    const attested = forms.find(([text]) => this.words.has(wordDigest(text)));
    return (attested ?? forms.find(([, x]) => cases.includes(x)) ?? [form])[0];
  }

  // Whether a form is a word, with any kind of character that training's had.
  isReadable(form) {
    const isUnfit = [...form].length > this.card.longest || /^[\p{P}\p{S}]*$|\n/u.test(form);
    return !isUnfit && this.marksOf(form).some(this.isUsual);
  }
}

// onnxruntime-web does not show a model's metadata, which is field 14 of the file's message.
function readCard(bytes) {
  let at = 0;
  const number = () => (bytes[at] & 127) + (bytes[at++] & 128 ? 128 * number() : 0);
  const text = () => {
    const [, length] = [number(), number()];
    return new TextDecoder().decode(bytes.subarray(at, (at += length)));
  };
  while (at < bytes.length) {
    const [field, value] = [number(), number()];
    const end = at + (field % 8 === 2 ? value : 0);
    if (field >> 3 === 14 && text() === "inflector") return JSON.parse(text());
    at = end;
  }
  throw new Error("this is no export of studentforce");
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

function crc32(bytes) {
  return ~bytes.reduce((crc, byte) => (crc >>> 8) ^ CRC_TABLE[(crc ^ byte) & 255], -1) >>> 0;
}

const digests = (text) => new Set(new Uint32Array(Uint8Array.from(atob(text), codeOf).buffer));
const wordDigest = (word) => crc32(new TextEncoder().encode(word));
const cellDigest = (word, key) => crc32(new TextEncoder().encode(`${word}\t${key}`).reverse());
const get = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);
const codeOf = (character) => character.codePointAt(0);
const keyOf = (tags) => sorted(tags).join(";");
const nameOf = (tag) => tag.slice(0, Math.max(tag.indexOf("="), 0));
const valueOf = (tag) => tag.slice(tag.indexOf("=") + 1) || tag;
const normalTag = (tag) => tag.normalize("NFKC").toUpperCase().replace(/\.+$/, "") || tag;
const blankSplit = (text) => text.split(new RegExp(BLANK, "u")).filter(Boolean);

function strip(text, set = BLANK) {
  return text.replace(new RegExp(`^${set}+|(?<!${set})${set}+$`, "gu"), "");
}

function clean(text) {
  const bare = strip(strip(strip(text.replaceAll("\ufeff", "")), "\u200b"));
  return bare.replace(/ +/g, " ").normalize();
}

// Sorts by code points, as Python does.
function sorted(texts) {
  const key = (text) => text.replace(/[\ue000-\uffff]/g, "\ud7ff$&");
  return [...texts].sort((a, b) => (key(a) > key(b)) - (key(a) < key(b)));
}

// Finds the first item with the highest score.
function best(items, score) {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}

// Quotes a symbol as Python does, with escapes for what cannot be seen.
function quoted(symbol) {
  const quote = symbol.includes("'") && !symbol.includes('"') ? '"' : "'";
  const escaped = symbol.replace(/(?! )[\\'\p{C}\p{Z}]/gu, (c) => {
    if (c === "\\" || c === "'") return c === "'" && quote === '"' ? c : `\\${c}`;
    const [sign, digits] = codeOf(c) < 256 ? ["x", 2] : c.length === 1 ? ["u", 4] : ["U", 8];
    return `\\${sign}${codeOf(c).toString(16).padStart(digits, "0")}`;
  });
  return quote + escaped + quote;
}

// Finds the first of the longest runs of a word's letters that its form has too.
function shared(word, form) {
  const letters = [...word];
  for (let size = letters.length; size > 0; size--) {
    const runs = letters.slice(size - 1).map((_, i) => letters.slice(i, i + size).join(""));
    const run = runs.find((text) => form.includes(text));
    if (run) return run;
  }
  return "";
}

function caseOf(word) {
  const [first, ...rest] = word.match(/[\p{Lowercase}\p{Uppercase}]/gu) ?? [];
  if (!first) return "";
  if (!/[\p{Uppercase}\p{Lt}]/u.test(word)) return "lower";
  if (rest.join("") === rest.join("").toLowerCase()) return "title";
  return /\p{Lowercase}/u.test(word) ? "mixed" : "upper";
}

// Splits tags at the separators that are outside all brackets.
function split(text) {
  const parts = [""];
  let depth = 0;
  for (const c of text) {
    depth = Math.max(0, depth + "({[".includes(c) - ")}]".includes(c));
    if (";,| ".includes(c) && !depth) parts.push("");
    else parts[parts.length - 1] += c;
  }
  return parts.filter(Boolean);
}

const splitTags = (text) => split(blankSplit(text).join(" ").replace(/ *([(=]) */g, "$1"));

// Lists tags in plain capitals. The second of a group whose order matters is `SG'`.
function listed(text, order = []) {
  const seen = order.map(() => 0);
  return splitTags(text).map(normalTag).map((tag) => {
    const i = order.findIndex((group) => group.includes(tag));
    return i < 0 ? tag : tag.replace(/\(|$/, (rest) => "'".repeat(seen[i]++) + rest);
  });
}

// Splits nested tags: `NOM(3,SG)` stands for `NOM(3)` and `NOM(SG)`.
function atoms(parts, depth = 0) {
  const [found, nests, heads] = [[], new Map(), []];
  for (const part of parts) {
    const nest = depth < 10 && part.match(/^([^()]*)\((.+)\)$/);
    const inner = nest ? sorted(atoms(split(nest[2]), depth + 1)) : [];
    if (inner.length) nests.set([nest[1], ...inner].join("\0"), [nest[1], inner]);
    else found.push(part);
  }
  for (const [head, members] of sorted(nests.keys()).map((key) => nests.get(key))) {
    const primes = "'".repeat(heads.filter((other) => other === head).length);
    found.push(...members.map((member) => `${head}${primes}(${member})`));
    heads.push(head);
  }
  return found;
}

// Finds the share of two texts' letters that are in their longest common subsequence.
function similarity(a, b) {
  const row = Array(b.length + 1).fill(0);
  for (const letter of a) {
    const before = [...row];
    b.forEach((other, j) => {
      row[j + 1] = letter === other ? before[j] + 1 : Math.max(before[j + 1], row[j]);
    });
  }
  return 1 - (a.length + b.length - 2 * row[b.length]) / (a.length + b.length);
}

// Adds each slope and offset to a chance's log-odds.
function calibrated(chance, scalings) {
  if (!scalings.length) return chance;
  const clipped = Math.min(Math.max(chance, 1e-5), 1 - 1e-5);
  const odds = Math.log(clipped / (1 - clipped));
  return 1 / (1 + Math.exp(-scalings.reduce((sum, [a, b]) => sum + a * odds + b, odds)));
}
