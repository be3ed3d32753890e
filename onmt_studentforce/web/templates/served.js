// The served page's views: Ask, Sheet, one word, Doubts and Downloads.

const [query, dialog, rows] = [$("#query"), $("dialog"), $("#grid tbody")];
const MOST_CHANGES = 6;
const MOST_COLUMNS = 100;
let view = "";
let asked = null; // the question on the screen, with its card
let recent = []; // the guesses that have changed last
const dismissed = new Set(); // notices and doubts

const formAt = (word, cell) => word?.forms.find((form) => form.cell === cell);
const isOpen = (form) => form.state === "gap" || form.state === "guess";
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const note = (...content) => h("p", { class: "empty" }, content.map((x) => (typeof x === "string" ? english(x) : x)));

/** Gives an element this content. What is the same stays, and the focus keeps its place. */
function redraw(element, ...children) {
  const stops = () => [...element.querySelectorAll("a, button")];
  const at = stops().indexOf(document.activeElement);
  patch(element, h("div", {}, children));
  if (at >= 0) (stops()[at] ?? stops().at(-1))?.focus({ preventScroll: true });
}

function patch(old, fresh) {
  const nodes = [...fresh.childNodes];
  if (nodes.length !== old.childNodes.length) return old.replaceChildren(...nodes);
  [...old.childNodes].forEach((node, i) => {
    if (!node.cloneNode().isEqualNode(nodes[i].cloneNode())) return node.replaceWith(nodes[i]);
    if (node.onclick) node.onclick = nodes[i].onclick;
    patch(node, nodes[i]);
  });
}

// The status

function showStatus() {
  const { status, offline } = store;
  const waiting = store.sending.filter((job) => !job.isDelivered);
  const dismissible = (notice) => {
    const dismiss = () => {
      dismissed.add(notice);
      showStatus();
    };
    return h("p", { class: "problem" }, notice.message ?? notice, " ",
      notice.retry && h("button", { onclick: () => { dismiss(); notice.retry(); } }, "Edit"), " ",
      h("button", { onclick: dismiss }, "OK"));
  };
  const unsent = waiting.flatMap((job) => job.edits).map((x) => `${x.word}, ${x.label}: ${x.text || "—"}`);
  redraw($("#problems"),
    offline && h("p", { class: "problem" }, offline, unsent.length > 0 && ` Not saved yet: ${unsent.join("; ")}.`),
    status?.file_problem && h("p", { class: "problem" }, `${status.file_problem}.`,
      status.unsaved > 0 && ` Kept until it can be saved: ${count(status.unsaved, "answer")}.`),
    status?.model_problem && h("p", { class: "problem" }, `Learning has failed: ${status.model_problem}. Answers are still saved.`),
    [...(status?.overruled ?? []), ...store.refusals].filter((x) => !dismissed.has(x)).map(dismissible));
  const isUnsaved = status?.unsaved || offline && waiting.length;
  redraw($("#saved"), isUnsaved ? "Not saved" : waiting.length ? "Saving…" : store.isSaved && "Saved");
  $("#saved").className = isUnsaved ? "unsaved" : "";
  $("#undo").disabled = !store.undoable.length && !waiting.length;
  if (!status) return;
  const sum = (...states) => states.reduce((total, state) => total + (status.tally[state] ?? 0), 0);
  const figure = (number, word) => h("span", {}, h("b", {}, number.toLocaleString("en")), ` ${word}`);
  redraw($("#tally"), figure(sum("given", "absent"), "given"), " · ", figure(sum("confirmed", "accepted"), "accepted"), " · ",
    figure(sum("guess"), "guessed"), status.right > 0 && [", about ", figure(status.right, "of them right")],
    sum("gap") > 0 && [" · ", figure(sum("gap"), "empty")]);
  $("#activity").hidden = !status.activity;
  $("#activity span").textContent = status.activity.replace(/^./, (letter) => letter.toUpperCase());
  if (status.share > 0 && status.activity !== "guessing") $("progress").value = status.share;
  else $("progress").removeAttribute("value");
  document.body.toggleAttribute("data-behind", status.is_behind);
}

async function undo() {
  await store.sending.at(-1)?.done.catch(() => {});
  if (!store.undoable.length) return;
  const [path, body] = store.undoable.pop();
  try {
    await send(path, body, null);
    const word = store.words.get(body.edits?.[0].word);
    const form = word?.forms.find((form) => (labelOf(word, form) ?? null) === body.edits[0].label);
    if (view === "ask" && form && isOpen(form)) ask(await questionFor(word, form));
  } catch (error) {
    report(error);
  }
}

// Ask

async function questionFor(word, form) {
  const own = await call("questions", { word: word.name }).catch(() => []);
  return own.find((question) => question.cell === form.cell) ?? { word: word.name, cell: form.cell };
}

function nextQuestion() {
  const isAnswered = (word, form) => store.sending.some((job) =>
    job.edits.some((edit) => edit.word === word.name && edit.label === (labelOf(word, form) ?? null)));
  return store.questions.find((question) => {
    const word = store.words.get(question.word);
    const form = formAt(word, question.cell);
    const isSkipped = store.skipped.some((x) => x.word === question.word && x.cell === question.cell);
    return form && isOpen(form) && !isSkipped && !isAnswered(word, form);
  });
}

function ask(question = nextQuestion()) {
  store.asking = question?.word ?? "";
  asked = null;
  if (!question) return redraw($("#question"), drawNoQuestion());
  const word = store.words.get(question.word);
  const form = formAt(word, question.cell);
  const answer = (state, text) => {
    send("edit", { edits: [editOf(word, form, state, text)] }).catch((error) => reopen(word, form, text, error));
    ask();
  };
  const skip = () => {
    store.skipped.push({ word: word.name, cell: form.cell });
    ask();
    refresh();
  };
  const card = drawCard({ word, form, question, answer, leave: ["Skip", skip] });
  const isKnown = (other) => other === form || other.cell !== HEADWORD && !isOpen(other);
  const drawCell = (forms) => h("td", {}, forms.map((other) =>
    other === form ? h("mark", { class: "variant asked" }, "?") : h("span", { class: "variant" }, drawForm(other))));
  asked = { question, card };
  $("#question").replaceChildren(card, h("div", { class: "known" }, drawParadigm(word, isKnown, drawCell)));
  if (!dialog.open) (hasKeyboard ? card.input : card.querySelector("h2")).focus({ preventScroll: true });
}

function drawNoQuestion() {
  const { tally } = store.status ?? {};
  if (!tally || store.sending.length || !store.skipped.length && (tally.gap || tally.guess)) return note("…");
  const again = () => { store.skipped.length = 0; refresh(); };
  if (!store.skipped.length) return note("Every cell is answered.", h("a", { href: "#/sheet" }, "See the sheet"));
  return note("Only the skipped questions are left.", h("button", { onclick: again }, "Ask them again"));
}

function showAsk() {
  // A question stays as it is under the reader's eyes. Only a first guess is added to it.
  const shown = asked;
  const word = store.words.get(shown?.question.word);
  const form = formAt(word, shown?.question.cell);
  if (!shown) ask();
  else if (form?.state === "guess" && !shown.question.guess && !shown.isRenewed) {
    shown.isRenewed = true;
    questionFor(word, form).then((own) => own.guess && asked === shown && !shown.card.input.value && ask(own));
  }
  $("#changes").hidden = !recent.length;
  redraw($("#changes ul"), recent.map(({ word, form }) => h("li", {},
    h("a", { href: linkTo(word) }, h("bdi", { class: "label" }, `${word.title}, ${cellName(word, form)}`), " ",
      h("s", {}, vernacular(form.was)), " ", drawForm(form)))));
}

// One cell, in a dialog

async function edit(word, form, text = form.isGuess || form.state === "absent" ? "" : form.text, message = "") {
  const question = isOpen(form) ? await questionFor(word, form) : null;
  const answer = (state, typed) => {
    dialog.close();
    send("edit", { edits: [editOf(word, form, state, typed)] }).then(
      (reply) => view === "word" && location.replace(linkTo({ name: reply.undo[0].word })),
      (error) => reopen(word, form, typed, error));
  };
  openDialog(drawCard({ word, form, question, answer, text, message, leave: ["Cancel", () => dialog.close()] }));
}

/** Shows why an answer was refused, with the cell as it is now and the answer still in the field. */
function reopen(old, form, text = "", error) {
  const word = store.words.get(old.name);
  const now = word?.forms.find((other) => labelOf(word, other) === labelOf(old, form));
  const retry = now && (() => edit(word, now, text, error.message));
  // Among the questions, a dialog would catch keys that are meant for the next one.
  if (retry && !dialog.open && view !== "ask") return retry();
  report({ retry, message: `“${old.title}, ${cellName(old, form)}: ${text || "—"}” was not saved. ${error.message}` });
}

function openDialog(card) {
  dialog.replaceChildren(card);
  dialog.showModal();
  if (hasKeyboard || !card.querySelector(".choice")) card.input.select();
}

function addWord() {
  const kinds = [...new Set([...store.words.values()].map((word) => word.kind))].sort();
  const field = (name) => h("input", { name, dir: "auto", autocomplete: "off", autocapitalize: "none", spellcheck: "false" });
  const [headword, gloss] = [field("headword"), field("gloss")];
  const kind = h("select", {}, kinds.map((text) => h("option", { value: text }, text || "—")));
  const problem = h("p", { class: "problem", role: "alert", hidden: "" });
  const submit = async (event) => {
    event.preventDefault();
    try {
      const body = { headword: headword.value, gloss: gloss.value, kind: kind.value };
      const { word } = await send("add", body, (reply) => ["remove", { word: reply.word }]);
      dialog.close();
      query.value = store.words.get(word)?.title ?? "";
      showSheet({ isWhole: true });
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: error.message });
    }
  };
  const card = h("form", { class: "card", onsubmit: submit }, h("h3", {}, "Add a word"), problem,
    h("label", {}, "Headword", headword), drawLetters(() => headword),
    data.hasGloss && h("label", {}, "Gloss", gloss), kinds.length > 1 && h("label", {}, "Kind", kind),
    h("div", { class: "row" }, h("button", { class: "main" }, "Add"), h("button", { type: "button", onclick: () => dialog.close() }, "Cancel")));
  headword.value = query.value;
  openDialog(Object.assign(card, { input: headword }));
}

// The sheet, and one word

function drawButton(word, form, found = []) {
  const classes = ["cell", !form.isGuess && form.state, form.was && "changed", found.includes(form) && "found"];
  return h("button", { class: classes.filter(Boolean).join(" "), title: form.was && `was ${form.was}`, onclick: () => edit(word, form) },
    form.state === "gap" ? unseen("empty") : drawForm(form), form.was && unseen(` changed from ${form.was}`));
}

/** A sheet with one paradigm is a grid, unless most of that would be blank. */
function columnsOf(words) {
  const { labels } = data.paradigms[0];
  const cells = words.reduce((sum, word) => sum + word.forms.filter((form) => form.state !== "absent").length, 0);
  const isGrid = data.paradigms.length === 1 && labels.length <= MOST_COLUMNS && 2 * cells > words.length * labels.length;
  return isGrid ? labels : null;
}

function drawRowCells(word, found) {
  const cells = word.forms.slice(1);
  const head = h("th", { scope: "row" }, h("a", { href: linkTo(word) }, h("b", {}, drawHeadword(word)), " ",
    word.kind && h("bdi", { class: "kind" }, word.kind), h("bdi", { class: "gloss" }, word.gloss)));
  if (rows.columns) {
    return [head, rows.columns.map((_, cell) => h("td", {}, cells.filter((x) => x.cell === cell).map((x) => drawButton(word, x, found))))];
  }
  const order = data.paradigms[word.paradigm].sections.flatMap(([, , rows]) => rows.flatMap(([, own]) => own));
  const listed = cells.filter((x) => x.state !== "absent").sort((a, b) => order.indexOf(a.cell) - order.indexOf(b.cell));
  return [head, h("td", {}, h("div", { class: "flowing" }, listed.map((form) =>
    h("span", {}, h("bdi", { class: "label" }, labelOf(word, form)), drawButton(word, form, found)))))];
}

function showSheet({ words = [], isWhole }) {
  const hitsIn = (own) => search(own, query.value);
  if (!isWhole) {
    for (const word of words) {
      const row = [...rows.children].find((row) => row.name === word.name);
      if (row) redraw(row, drawRowCells(word, hitsIn([word])[0]?.forms));
    }
    return;
  }
  const all = [...store.words.values()].sort(byAlphabet);
  const hits = hitsIn(all);
  if ($("#by-doubt").checked) {
    const least = (word) => Math.min(101, ...word.forms.filter(isOpen).map((form) => form.percent ?? 0));
    for (const hit of hits) hit.least = least(hit.word);
    hits.sort((a, b) => a.least - b.least);
  }
  rows.columns = columnsOf(all);
  $("#count").textContent = count(hits.length, "word");
  redraw($("#grid thead"), rows.columns && h("tr", {}, h("td", {}), rows.columns.map((label) => h("th", { scope: "col" }, h("bdi", {}, label)))));
  const drawRow = ({ word: { name } }) => {
    const word = store.words.get(name);
    return Object.assign(h("tr", {}, drawRowCells(word, hitsIn([word])[0]?.forms)), { name });
  };
  drawList(rows, hits, drawRow, rows.query === query.value ? Math.max(rows.children.length, 20) : 20);
  rows.query = query.value;
}

function showWord({ words = [], isWhole }) {
  const word = store.words.get(nameInAddress());
  if (!word) return redraw($("#word"), store.status && note("The sheet has no such word."));
  if (!isWhole && !words.includes(word)) return;
  const [headword] = word.forms; // A guessed one is answered by itself.
  const guesses = word.forms.filter((form) => form.isGuess && !(headword.isGuess && form.text === headword.text));
  const accept = () => send("edit", { edits: guesses.map((form) => editOf(word, form, "confirmed", form.text)) }).catch(report);
  redraw($("#word"), drawHeading(word),
    drawParadigm(word, () => true, (forms) => h("td", {}, forms.map((form) => drawButton(word, form))), () => true),
    h("div", { class: "row" },
      guesses.length > 0 && h("button", { class: "main", onclick: accept }, english(guesses.length > 1 ? `All ${guesses.length} guesses are right` : "The guess is right")),
      h("button", { onclick: () => edit(word, headword) }, "Change the headword")));
}

// Doubts

function drawDoubt({ word: name, cell, suspect }) {
  const word = store.words.get(name);
  const form = word.forms.find((x) => x.cell === cell && x.text.includes(suspect.form.normalize("NFC")));
  const change = (state, text) => (event) =>
    event.detail < 2 && send("edit", { edits: [editOf(word, form, state, text)] }).catch(report);
  const isAlone = form?.text === suspect.form.normalize("NFC");
  const dismiss = () => {
    dismissed.add(name + suspect.cell); // The file has no mark for a headword or a variant.
    showDoubts();
  };
  const keep = isAlone && cell !== HEADWORD ? change("confirmed", form.text) : dismiss;
  return h("li", { class: "card" }, drawHeading(word),
    h("p", { class: "cell" }, h("bdi", {}, form ? cellName(word, form) : suspect.tags)),
    h("div", { class: "row" },
      h("button", { class: "choice", onclick: keep }, english("Keep"), " ", vernacular(suspect.form)),
      isAlone && h("button", { class: "choice", onclick: change("given", suspect.expected) }, english("Change to"), " ", vernacular(suspect.expected)),
      form && h("button", { onclick: () => edit(word, form) }, "Edit")),
    h("p", { class: "reason" }, english([!isAlone && `Expected: ${suspect.expected}, in cell ${suspect.cell} of the file`, suspect.reason, suspect.note].filter(Boolean).join(". "))));
}

function showDoubts() {
  const check = () => call("check").then(refresh, report);
  const isChecking = store.status.is_checking;
  const doubts = store.doubts?.filter(({ word, suspect }) => !dismissed.has(word + suspect.cell));
  const button = h("button", { class: "main", onclick: check }, doubts ? "Check again" : "Check the given forms");
  redraw($("#doubts"), doubts?.length > 0 && h("ul", {}, doubts.map(drawDoubt)),
    isChecking ? note("Checking. You can go on answering meanwhile.")
      : note(!doubts ? "A form that is unlike all others may be a slip." : !doubts.length && "No form is in doubt.", button));
}

// Downloads

for (const form of document.querySelectorAll("#downloads form")) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    event.submitter.disabled = true;
    try {
      const response = await post(form.dataset.path, Object.fromEntries(new FormData(form)));
      const download = form.language ? `${form.language.value.trim()}.zip` : data.workbook;
      h("a", { href: URL.createObjectURL(await response.blob()), download }).click();
    } catch (error) {
      report(error);
    }
    event.submitter.disabled = false;
  };
}

// All views

const VIEWS = { ask: showAsk, sheet: showSheet, word: showWord, doubts: showDoubts, downloads: () => {} };

function route() {
  const named = location.hash.match(/^#\/(ask|sheet|doubts|downloads)$/)?.[1];
  view = named ?? (nameInAddress() ? "word" : "ask");
  for (const name in VIEWS) $(`#${name}`).hidden = name !== view;
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash === `#/${view === "word" ? "sheet" : view}` ? "page" : null;
  }
  [asked, store.asking] = [null, ""];
  dialog.close();
  if (store.status) VIEWS[view]({ isWhole: true });
}

store.onchange = (news) => {
  recent = [...(news.changes ?? []), ...recent].slice(0, MOST_CHANGES);
  showStatus();
  if (store.status) VIEWS[view](news);
  if (news.isWhole) indexSoon([...store.words.values()]);
};
query.oninput = $("#by-doubt").onchange = () => {
  rows.query = null;
  showSheet({ isWhole: true });
};
$("#search").onsubmit = (event) => {
  event.preventDefault();
  (rows.querySelector(".found") ?? rows.querySelector("a"))?.focus();
};
$("#undo").onclick = undo;
$("#add").onclick = addWord;
rows.onkeydown = (event) => {
  const sideways = data.direction === "rtl" ? -1 : 1;
  const [down, across] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -sideways], ArrowRight: [0, sideways] }[event.key] ?? [];
  if (down === undefined) return;
  const row = event.target.closest("tr");
  const at = [...row.querySelectorAll("a, button")].indexOf(event.target);
  const stops = rows.children[row.sectionRowIndex + down]?.querySelectorAll("a, button") ?? [];
  stops[Math.min(at + across, stops.length - 1)]?.focus();
  event.preventDefault();
};
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z" && !event.target.value && !dialog.open;
  if (isUndo) {
    event.preventDefault();
    undo();
  } else (dialog.open ? dialog.firstChild : view === "ask" && asked?.card)?.press?.(event);
});
addEventListener("hashchange", route);
route();
keepFresh();
