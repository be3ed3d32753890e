// What both pages do with words: unpack them, search them, and set out their paradigms.
// Users' text enters the page only as text nodes and attributes.

const data = JSON.parse(document.getElementById("data").textContent);
const $ = (selector) => document.querySelector(selector);
const HEADWORD = -1;
const BATCH = 60; // items of a list that are drawn at a time

/** An element, with these attributes or listeners, and children. False ones are left out. */
function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value || value === "") element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

function unpack({ endings, words }) {
  return words.map(([name, gloss, kind, paradigm, stem, numbers, percents]) => {
    let next = 0;
    const forms = numbers.map((number) => {
      const [cell, ending, state] = endings[number];
      const isGuess = state === "guess" || state === "accepted";
      const text = ending.replace("\t", () => stem);
      return { cell, text, state, isGuess, percent: isGuess ? percents[next++] : null };
    });
    const isGiven = (form) => form.text && !form.isGuess;
    return { name, gloss, kind, paradigm, forms, title: (forms.find(isGiven) ?? forms[0]).text };
  });
}

const collator = (() => {
  try {
    return new Intl.Collator(data.language);
  } catch {
    return new Intl.Collator();
  }
})();
const bare = (word) => word.title.replace(/^[-‐=*]+/, "");
const byAlphabet = (a, b) => collator.compare(bare(a), bare(b));

// Searching

const ACCENTS = /(?=\p{Mn})\p{Diacritic}|[\u0300-\u036f\u0653-\u0655\u0670\u0640]/gu;
const SEPARATORS = /[\s,;:.!?()/-]+/;
const [EXACT, PLAIN, PART, HEAD_START, START, SLIP, NONE] = [0, 1, 2, 3, 4, 5, 6];

/** Text in small letters, without accents and apostrophes. */
function fold(text) {
  const plain = text.toLowerCase().normalize("NFD").replace(ACCENTS, "").replaceAll("ς", "σ");
  return plain.replace(/[^\0-&(-~]/gu, (letter) => data.bases[letter] ?? letter);
}

/** Gives a word the keys that it is found by. */
function index(word) {
  if (word.keys) return;
  fold(word.forms.map((form) => form.text).join("\n"))
    .split("\n")
    .forEach((key, i) => {
      word.forms[i].key = key;
      word.forms[i].parts = SEPARATORS.test(key) ? key.split(SEPARATORS) : null;
    });
  const key = fold(word.gloss);
  word.keys = { text: word.gloss, key, parts: key.split(SEPARATORS), isGloss: true };
}

/** Whether one letter added, dropped, changed or swapped with the next makes `a` into `b`. */
function isSlip(a, b) {
  if (Math.abs(a.length - b.length) > 1) return false;
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  let [i, j] = [a.length, b.length];
  while (i > start && j > start && a[i - 1] === b[j - 1]) [i, j] = [i - 1, j - 1];
  const isSwap = i === j && i === start + 2 && a[start] === b[i - 1] && b[start] === a[i - 1];
  return isSwap || Math.max(i, j) <= start + 1;
}

/** How well a form or a gloss answers a query. Less is better. */
function rank({ text, key, parts, cell }, typed, query) {
  if (key === query) return text.toLowerCase() === typed ? EXACT : PLAIN;
  if (parts?.includes(query)) return PART;
  if (key.startsWith(query)) return cell === HEADWORD ? HEAD_START : START;
  if (parts && (parts.some((part) => part.startsWith(query)) || key.includes(` ${query}`))) return START;
  if (query.length < 3) return NONE;
  return isSlip(query, key) || parts?.some((part) => isSlip(query, part)) ? SLIP : NONE;
}

/** The words that a text may mean, best first, each with its forms that match. */
function search(words, text, isShown = () => true) {
  const typed = text.trim().replace(/\s+/g, " ").normalize("NFC").toLowerCase();
  const query = fold(typed);
  if (!query) return words.map((word) => ({ word, forms: [] }));
  const hits = [];
  for (const word of words) {
    index(word);
    let [best, forms] = [rank(word.keys, typed, query), []];
    for (const form of word.forms) {
      const own = isShown(form) ? rank(form, typed, query) : NONE;
      if (own < best) [best, forms] = [own, []];
      if (own === best && own < NONE) forms.push(form);
    }
    // Forms that only begin so are too many to name, unless they are one.
    if (best === START) forms = forms.filter((form) => form.text === forms[0].text);
    if (best === HEAD_START) forms = [];
    const isGuess = forms.length > 0 && forms.every((form) => form.isGuess);
    const wordiness = forms.length || best === HEAD_START ? 0 : word.gloss.length; // "goat" before "goat meat"
    if (best < NONE) hits.push({ word, forms, rank: best, order: 2 * best + isGuess, wordiness });
  }
  return hits.sort((a, b) => a.order - b.order || a.wordiness - b.wordiness);
}

// Drawing

const labelOf = (word, form) => data.paradigms[word.paradigm].labels[form.cell];
const linkTo = (word) => `#${encodeURIComponent(word.name)}`;
const vernacular = (text) => h("bdi", { lang: data.language, class: "form" }, text);
const unseen = (text) => h("span", { class: "unseen" }, text);

function nameInAddress() {
  try {
    return decodeURIComponent(location.hash.slice(1)).normalize("NFC");
  } catch {
    return location.hash.slice(1);
  }
}

/** A form. A guess is shaded, and says that it is one and how sure. */
function drawForm(form) {
  if (form.state === "absent") return h("span", { class: "absent", role: "img", "aria-label": "no form" }, "—");
  if (!form.isGuess) return vernacular(form.text);
  const shade = data.shades.findIndex((least) => (form.percent ?? 0) >= 100 * least);
  const percent = form.percent === null ? "?" : `${form.percent}%`;
  return h("span", { class: `guess shade-${shade}`, title: `guess, ${percent}` },
    vernacular(form.text), " ", h("small", { dir: "ltr" }, unseen("guess, "), percent));
}

function drawHeadword(word, isShown = () => true) {
  const [headword] = word.forms;
  return headword.text && isShown(headword) ? drawForm(headword) : vernacular(word.title || "?");
}

/** The forms that a search has found in a word, each with the cells that it is. */
function drawMatches({ word, forms }) {
  const kinds = new Map();
  for (const form of forms.filter((form) => form.cell !== HEADWORD)) {
    const key = `${form.text}\t${form.isGuess}\t${form.percent}`;
    kinds.set(key, [...(kinds.get(key) ?? []), form]);
  }
  return [...kinds.values()].slice(0, 6).map((same) =>
    h("span", { class: "match" }, drawForm(same[0]), " ",
      same.map((form, i) => [h("bdi", { class: "label" }, labelOf(word, form)), same[i + 1] && " · "])));
}

/** A word's tables, with the forms that `isShown` passes, and the rows that one of them needs. */
function drawParadigm(word, isShown, drawCell, needsRow = (form) => form.state !== "absent") {
  const cells = new Map();
  for (const form of word.forms.filter(isShown)) cells.set(form.cell, [...(cells.get(form.cell) ?? []), form]);
  const exists = (cell) => cells.get(cell)?.some(needsRow);
  const tables = data.paradigms[word.paradigm].sections.map(([caption, allColumns, allRows]) => {
    const rows = allRows.filter(([, own]) => own.some(exists));
    const columns = [...allColumns.keys()].filter((x) => rows.some(([, own]) => cells.has(own[x])));
    const hasHeadings = rows.some(([heading]) => heading);
    const heading = (scope, text) => (text ? h("th", { scope, class: text.length > 9 && "long" }, h("bdi", {}, text)) : h("td", {}));
    return rows.length && h("div", { class: "table" }, h("table", {},
      caption && h("caption", {}, h("bdi", {}, caption)),
      allColumns[0] && h("thead", {}, h("tr", {},
        hasHeadings && h("td", {}), columns.map((x) => heading("col", allColumns[x])))),
      h("tbody", {}, rows.map(([text, own]) => h("tr", {},
        hasHeadings && heading("row", text), columns.map((x) => drawCell(cells.get(own[x]) ?? [])))))));
  });
  return h("div", { class: "paradigm" }, tables);
}

/** A word's heading, with its kind and its gloss. */
function drawHeading(word, isShown) {
  return h("hgroup", {},
    h("h2", { tabindex: "-1" }, h("a", { href: linkTo(word) }, drawHeadword(word, isShown))),
    word.kind && h("p", { class: "kind" }, h("bdi", {}, word.kind)),
    word.gloss && h("p", { class: "gloss" }, h("bdi", {}, word.gloss)));
}

/** Fills a list with its first items, and with more as its end comes into view. */
function drawList(list, items, draw, atFirst = BATCH) {
  list.observer?.disconnect();
  list.replaceChildren();
  let drawn = 0;
  const more = (count) => {
    list.observer.disconnect();
    for (const end = Math.min(drawn + count, items.length); drawn < end; drawn++) {
      list.append(draw(items[drawn], items[drawn - 1]));
    }
    if (drawn < items.length) list.observer.observe(list.children[Math.max(drawn - 10, 0)]);
  };
  list.observer = new IntersectionObserver((seen) => seen.some((x) => x.isIntersecting || x.boundingClientRect.top < 0) && more(BATCH));
  more(atFirst);
}

/** Builds the search's keys in idle moments, so that the first keystroke does not have to. */
function indexSoon(words, start = 0) {
  words.slice(start, start + 100).forEach(index);
  if (start < words.length) setTimeout(indexSoon, 0, words, start + 100);
}
