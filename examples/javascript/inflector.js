// Runs an export in a browser or in Node. Words are to be written as in the training table, and
// tags as one of its sets. inflector.py also adapts letter case, and takes new sets of tags.
import * as ort from "onnxruntime-web";
import protobuf from "protobufjs/minimal.js";

// onnxruntime-web does not show a model's metadata, which is field 14 of the file.
function readCard(bytes) {
  const file = protobuf.Reader.create(bytes);
  while (file.pos < file.len) {
    const field = file.uint32();
    if (field >>> 3 !== 14) {
      file.skipType(field & 7);
      continue;
    }
    const entry = protobuf.Reader.create(file.bytes());
    const text = () => (entry.uint32(), entry.string());
    if (text() === "inflector") return JSON.parse(text());
  }
  throw new Error("this is no export of studentforce");
}

export async function load(bytes) {
  const card = readCard(bytes);
  const session = await ort.InferenceSession.create(bytes);
  const [sets, forms, letters] = [card.sets, card.forms, card.letters].map(
    (table) => new Map(Object.entries(table)),
  );

  // Returns the form and its confidence. Unseen tags, or letters that cannot be copied, get none.
  return async function inflect(lemma, tags = "") {
    const columns = sets.get(tags.toUpperCase());
    const stored = columns && forms.get(lemma.normalize())?.[columns.join(";")];
    if (stored) return { form: stored, confidence: 1 };
    const word = card.caseless ? lemma.toLowerCase() : lemma;
    const symbols = card.reads_phones ? word.split(" ") : [...word.normalize(card.reads)];
    const ids = symbols.map((symbol) => letters.get(symbol) ?? -symbol.codePointAt(0));
    const isUsual = ids.every((id) => id > 0);
    if (!columns || !ids.length || !(isUsual || card.copies)) return { form: "", confidence: 0 };

    const present = Float32Array.from({ length: card.width }, (_, i) => columns.includes(i));
    const { form, confidence } = await session.run({
      word: new ort.Tensor("int32", ids, [1, ids.length]),
      tags: new ort.Tensor("float32", present, [1, card.width]),
    });
    const text = [...form.data]
      .filter((id) => id !== 0)
      .map((id) => (id < 0 ? String.fromCodePoint(-id) : card.symbols[id]))
      .join(card.joint);
    return {
      form: card.writes ? text.normalize(card.writes) : text,
      confidence: text ? confidence.data[0] * (isUsual ? 1 : card.new_letters) : 0,
    };
  };
}
