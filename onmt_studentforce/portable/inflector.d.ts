// The types of inflector.js. Written by `studentforce export`, of onmt-studentforce (MIT licence).

export interface Prediction {
  /** The likeliest form. It is empty if one of the `doubts` stands in the way. */
  form: string;
  /** The chance, from 0 to 1, that the form is right. */
  confidence: number;
  /** A sentence for each reason to distrust the form, or to give none. */
  doubts: string[];
  /** What the form follows. */
  reason: string;
}

/** Predicts one form. With `guess`, even if training never saw a tag or a letter. */
export type Inflect = (
  word: string,
  tags?: string,
  options?: { guess?: boolean },
) => Promise<Prediction>;

/** Loads the content of a `model.onnx`, and fails if that is damaged. */
export function load(model: Uint8Array | ArrayBuffer): Promise<Inflect>;

export interface Analysis {
  /** The likeliest lemma. It is empty if no analysis fits the word. */
  lemma: string;
  /** Its tags, as the training table spells them. */
  tags: string;
  /** The chance, from 0 to 1, that both are the ones meant. */
  confidence: number;
}

/** Loads the content of an `analyzer.onnx`, and fails if that is damaged. */
export function loadAnalyzer(
  model: Uint8Array | ArrayBuffer,
): Promise<(word: string) => Promise<Analysis>>;
