// One cell as a question: our guess and its runners-up, a field, and the keys that answer it.

const english = (text) => h("bdi", { lang: "en" }, text);
const percentOf = (chance) => (chance === null ? null : Math.min(Math.round(100 * chance), 99));
const cellName = (word, form) => labelOf(word, form) ?? "headword";
const hasKeyboard = matchMedia("(hover: hover)").matches;

/** Buttons that type the table's own letters into the field that was last in use. */
function drawLetters(field) {
  const type = (letter) => {
    const input = field();
    input.setRangeText(letter, input.selectionStart, input.selectionEnd, "end");
    input.dispatchEvent(new Event("input"));
    input.focus();
  };
  const letters = data.letters.filter((letter) => !/\d/.test(letter));
  return h("div", { class: "letters", role: "group", "aria-label": "Letters" }, letters.map((letter) =>
    h("button", { type: "button", class: "form", onmousedown: (event) => event.preventDefault(), onclick: () => type(letter) },
      /\p{M}/u.test(letter) ? `◌${letter}` : letter)));
}

/**
 * The card for a word's form. `answer` gets the state and the text that are chosen.
 * `question` has the guess, if the cell is a gap, and `leave` names and does what Escape does.
 */
function drawCard({ word, form, question, answer, leave: [leaving, leave], text = "", message = "" }) {
  const guesses = question?.guess ? [[question.guess, question.confidence], ...question.runners_up] : [];
  if (form.state === "accepted" || form.isGuess && !question) guesses.push([form.text, form.percent === null ? null : form.percent / 100]);
  const input = h("input", {
    class: "form", dir: data.direction, "aria-label": `${word.title}, ${cellName(word, form)}`,
    "aria-description": guesses.length > 0 && `Enter alone says that ${guesses[0][0]} is right`,
    placeholder: guesses.length ? "Another form" : "Type the form",
    autocomplete: "off", autocapitalize: "none", autocorrect: "off", spellcheck: "false",
  });
  input.value = text;
  const actions = new Map([["Escape", leave]]);
  const button = (key, action, attributes, ...content) => {
    const isFree = !data.letters.includes(key); // A digit may be a letter of the language.
    if (isFree) actions.set(key, action);
    const onclick = (event) => event.detail < 2 && action(); // A double click is one answer.
    return h("button", { type: "button", onclick, ...attributes }, content,
      isFree && h("kbd", { "aria-hidden": "true" }, key.replace("Escape", "Esc")));
  };
  const choices = guesses.map(([text, chance], i) =>
    button(i ? String(i + 1) : "Enter", () => answer("confirmed", text), { class: i ? "choice" : "choice first" },
      drawForm({ text, isGuess: true, percent: percentOf(chance) }), !i && h("b", {}, english("Right"))));
  const save = h("button", { class: "main" }, "Save");
  input.oninput = () => (save.disabled = !input.value.trim() && !seenIn(form));
  input.oninput();
  const submit = (event) => {
    event.preventDefault();
    const typed = input.value.trim();
    if (!save.disabled) answer(typed ? "given" : "gap", typed);
  };
  const card = h("form", { class: "card", onsubmit: submit },
    drawHeading(word),
    h("p", { class: "cell" }, h("bdi", {}, cellName(word, form))),
    message && h("p", { class: "problem", role: "alert" }, english(message)),
    choices[0],
    question?.reason && h("p", { class: "reason" }, english(question.reason)),
    choices.length > 1 && h("div", { class: "row" }, choices.slice(1)),
    h("div", { class: "field" }, input, save),
    drawLetters(() => input),
    h("div", { class: "row" },
      form.cell !== HEADWORD && button("0", () => answer("absent"), {}, english("No such form")),
      button("Escape", leave, {}, english(leaving))));
  card.input = input;
  card.press = (event) => {
    const { key, target } = event;
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const isForButton = (key === "Enter" || key === " ") && target.closest("button, a");
    const action = (key === "Escape" || !input.value && !isForButton) && actions.get(key);
    if (action) {
      event.preventDefault();
      if (!event.repeat) action(); // A key that is held down must not answer unseen questions.
    } else if (key.length === 1 && !isForButton) input.focus();
  };
  return card;
}
