// The published page: a list of words, and beside it or in its place the chosen one.

const words = unpack(data).sort(byAlphabet);
const named = new Map(words.map((word) => [word.name, word]));
const [query, results, toggle] = [$("#query"), $("#results"), $("#guesses input")];
const title = document.title;
const isShown = (form) => toggle.checked || !form.isGuess;
const { locale } = collator.resolvedOptions();
const letters = new Intl.Collator(locale, { sensitivity: "base" });
let hits = [];
let listScroll = 0;

/** The letter that a word is filed under: A for á, unless the language sorts them apart. */
function initialOf(word) {
  const [letter = ""] = bare(word).normalize("NFC");
  const [base = ""] = letter.normalize("NFD");
  return (letters.compare(letter, base) && letter < "가" ? letter : base).toLocaleUpperCase(locale);
}

function drawEntry(word, found = []) {
  const drawCell = (forms) => h("td", {}, forms.map((form) =>
    h(found.includes(form) ? "mark" : "span", { class: "variant" }, drawForm(form))));
  const hasGuess = word.forms.some((form) => form.isGuess && isShown(form));
  return h("article", {}, drawHeading(word, isShown), drawParadigm(word, isShown, drawCell),
    hasGuess && h("p", { class: "legend" }, h("bdi", {}, "Shaded forms are a computer’s guesses, each with its chance of being right.")));
}

function drawHit(hit, before) {
  const { word } = hit;
  const isFirst = hit.rank === undefined && (!before || letters.compare(initialOf(word), initialOf(before.word)));
  return h("li", { "data-initial": isFirst && initialOf(word) },
    h("a", { href: linkTo(word) },
      h("span", { class: "line" }, hit.rank === SLIP && "≈ ", h("b", {}, drawHeadword(word, isShown)), " ",
        word.kind && h("bdi", { class: "kind" }, word.kind), " ", word.gloss && h("bdi", { class: "gloss" }, word.gloss)),
      drawMatches(hit)));
}

function showList() {
  hits = search(words, query.value, isShown);
  $("#count").replaceChildren(h("bdi", {}, hits.length === 1 ? "1 word" : `${hits.length || "No"} words`));
  drawList(results, hits, drawHit, BATCH / 2);
}

/** Shows the word of the address, or else the best hit, which only a wide screen has room for. */
function showEntry() {
  const chosen = named.get(nameInAddress());
  const word = chosen ?? hits[0]?.word;
  document.body.classList.toggle("chosen", Boolean(chosen));
  document.title = chosen ? `${chosen.title} · ${title}` : title;
  const back = h("a", { href: "#", class: "back" }, "‹ ", $("#count bdi").cloneNode(true));
  $("#entry").replaceChildren(back, word ? drawEntry(word, hits.find((hit) => hit.word === word)?.forms) : "");
  for (const link of results.querySelectorAll("a")) {
    link.ariaCurrent = link.getAttribute("href") === linkTo(word) ? "true" : null;
  }
  return chosen;
}

query.oninput = () => {
  if (nameInAddress()) history.pushState(null, "", "#");
  showList();
  showEntry();
  results.parentElement.scrollTop = listScroll = 0;
  scrollTo(0, 0);
};
$("#search").onsubmit = (event) => {
  event.preventDefault();
  if (hits.length) location.hash = linkTo(hits[0].word);
};
toggle.onchange = () => {
  showList();
  showEntry();
};
$("h1 a").onclick = () => {
  query.value = "";
  query.oninput();
};
addEventListener("hashchange", () => {
  if (!document.body.classList.contains("chosen")) listScroll = scrollY;
  const chosen = showEntry();
  scrollTo(0, chosen ? 0 : listScroll);
  if (chosen) $("#entry h2").focus({ preventScroll: true });
});
addEventListener("keydown", (event) => {
  const stops = [query, ...results.querySelectorAll("a")];
  const [at, step] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (step && at >= 0 && !event.isComposing) stops[at + step]?.focus();
  else if ((event.key === "/" || event.key === "Escape") && at !== 0) query.select();
  else return;
  event.preventDefault();
});

// On paper: the chosen word, or else every word of the list with its paradigm.
addEventListener("beforeprint", () => {
  const chosen = named.get(nameInAddress());
  for (const word of chosen ? [chosen] : hits.map((hit) => hit.word)) $("#book").append(drawEntry(word));
});
addEventListener("afterprint", () => $("#book").replaceChildren());

$("#guesses").hidden = !words.some((word) => word.forms.some((form) => form.isGuess));
showList();
if (!showEntry() && matchMedia("(hover: hover)").matches) query.focus();
setTimeout(indexSoon, 0, words);
