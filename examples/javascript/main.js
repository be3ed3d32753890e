// With an export's inflector.js beside this file: node main.js model.onnx walk "V;PST"
import { readFileSync } from "node:fs";
import { load } from "./inflector.js";

const [path, lemma, tags] = process.argv.slice(2);
const inflect = await load(readFileSync(path));
const { form, confidence } = await inflect(lemma, tags);
console.log(`${form}\t${confidence.toFixed(3)}`);
