// The served page's copy of the sheet, and its requests. Nothing is called saved before it is.

const store = {
  words: new Map(),
  version: -1,
  questions: [],
  status: null,
  doubts: null,
  skipped: [],
  asking: "", // the word of the question on the screen
  sending: [], // edits, in the order in which they were made
  undoable: [],
  refusals: [],
  isSaved: false, // The last edit is known to be in the file.
  offline: "",
  onchange: () => {},
};
const PAGE = String(Math.random());
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let hurryUntil = 0;

/** The server has answered no. */
class Refusal extends Error {}

async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
  if (response.ok) return response;
  if (response.status === 403) throw new Error("This link has expired: ask for the new one.");
  const { error } = await response.json().catch(() => ({}));
  throw new Refusal(error ?? `The server has refused this: ${response.statusText}.`);
}
const call = async (path, body) => (await post(path, body)).json();
const whyOffline = (error) => (error instanceof TypeError ? "The server does not answer." : error.message);

/** Takes in what has changed. A guess that is another now remembers what it was. */
async function refresh() {
  const { version: since, skipped, asking } = store;
  let news;
  try {
    news = await call("news", { since, page: PAGE, asking, skipped });
    store.offline = "";
  } catch (error) {
    store.offline = whyOffline(error);
    return store.onchange({});
  }
  if (news.version < store.version) return;
  const [words, old, changes] = [unpack(news.words), store.words, []];
  if (news.outline) {
    Object.assign(data, news.outline);
    store.words = new Map();
  }
  for (const word of words) {
    const before = new Map(old.get(word.name)?.forms.map((form) => [form.cell, form]));
    for (const form of word.forms.filter((form) => form.state === "guess")) {
      const last = before.get(form.cell);
      form.was = last?.state === "guess" && last.text !== form.text ? last.text : last?.was;
      if (form.was !== last?.was) changes.push({ word, form });
    }
    store.words.set(word.name, word);
  }
  const { version, questions, status, doubts } = news;
  Object.assign(store, { version, questions, status, doubts });
  store.onchange({ words, changes, isWhole: Boolean(news.outline) });
}

async function keepFresh() {
  for (let waited = Infinity; ; waited += 150) {
    if (waited >= 1000 || Date.now() < hurryUntil) {
      await refresh();
      waited = 0;
    }
    await pause(150);
  }
}

const seenIn = (form) => (form.state === "guess" ? "" : form.state === "absent" ? "-" : form.text);

/** An edit of the cell that holds this form. */
function editOf(word, form, state, text = "") {
  const [about, label] = [`${word.kind}\t${word.gloss}`, labelOf(word, form) ?? null];
  return { word: word.name, about, label, seen: seenIn(form), state, text, confidence: null };
}

/** Sends a change after all earlier ones, and again for as long as the server is out of reach. */
function send(path, body, undoing = (reply) => ["edit", { edits: reply.undo }]) {
  const job = { edits: body.edits ?? [] };
  const earlier = store.sending.at(-1)?.done.catch(() => {});
  job.done = (async () => {
    await earlier;
    try {
      const reply = await deliver(path, body);
      if (undoing) store.undoable.push(undoing(reply));
      store.isSaved = true;
      if (!reply.saved && store.status) store.status.unsaved ||= 1;
      return reply;
    } catch (error) {
      store.isSaved = false;
      throw error;
    } finally {
      job.isDelivered = true;
      store.onchange({});
      hurryUntil = Date.now() + 2000;
      await refresh();
      store.sending.shift();
      store.onchange({});
    }
  })();
  store.sending.push(job);
  store.onchange({});
  return job.done;
}

async function deliver(path, body) {
  for (;;) {
    try {
      return await call(path, body);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      store.offline = whyOffline(error);
      store.onchange({});
      await pause(1000);
    }
  }
}

/** Keeps a refusal on the screen until it is dismissed. */
function report(error) {
  store.refusals.push(error);
  store.onchange({});
}

addEventListener("beforeunload", (event) => {
  if (store.sending.some((job) => !job.isDelivered)) event.preventDefault();
});
