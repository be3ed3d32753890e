# The counter on inflection, with made-up compounds that are half as long again as any lemma of
# training.
languages: [turkish, english]
sizes: [medium]
seeds: 5
inputs: [test, long]
searches: [{beam_size: 1}]
systems:
  lstm:
    like: stock/lstm
    options: {}
    added:
      - {counter: s}
      - {counter: s, counter_relative: true}
    remedies: [{beam_size: 1, block_ngram_repeat: 6}]
    seconds: {medium: 25} # for a decoding and its share of training, on one core, for --dry-run
