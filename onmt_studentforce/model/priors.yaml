# benchmarks/priors.py writes this file.
forms:
  'any word: analogy': 0.6439
  'any word: analogy × its words': -0.2888
  'any word: distance from lemma': 0.5852
  'any word: distance from nearest': -0.7073
  'any word: every analogy': 0.5566
  'any word: inflectors': 0.1394
  'any word: inflectors × lemmas': -0.0024
  'any word: is none of these': -5.6343
  'any word: least backed letters': 0.2674
  'any word: new runs of letters': -1.1054
  'any word: no word breaks its rule': 0.7035
  'any word: reinflector': 0.2101
  'any word: reinflector × lemmas': 0.0192
  'any word: syncretism': 1.2531
  'any word: usual changes': 0.4444
  'known word: analogy': -0.1579
  'known word: analogy × its words': 0.1123
  'known word: distance from lemma': -0.0812
  'known word: distance from nearest': 0.475
  'known word: every analogy': -0.6102
  'known word: inflectors': 0.5502
  'known word: inflectors × lemmas': -0.204
  'known word: is none of these': 0.9539
  'known word: least backed letters': -0.0158
  'known word: new runs of letters': 0.8359
  'known word: no word breaks its rule': 0.2428
  'known word: reinflector': 0.0727
  'known word: reinflector × lemmas': 0.2118
  'known word: syncretism': -0.9366
  'known word: usual changes': -0.4492
  'word with its own tag: analogy': -0.4322
  'word with its own tag: analogy × its words': 0.2415
  'word with its own tag: distance from lemma': 0.0222
  'word with its own tag: distance from nearest': 0.284
  'word with its own tag: every analogy': 0.5277
  'word with its own tag: inflectors': 0.5171
  'word with its own tag: inflectors × lemmas': 0.2876
  'word with its own tag: is none of these': -0.0646
  'word with its own tag: least backed letters': -0.5671
  'word with its own tag: new runs of letters': -0.0626
  'word with its own tag: no word breaks its rule': 0.0562
  'word with its own tag: reinflector': 0.157
  'word with its own tag: reinflector × lemmas': -0.0917
  'word with its own tag: syncretism': 0.3951
  'word with its own tag: usual changes': -0.0652
confidence:
  from forms: 0.0562
  from forms × odds: 1.4217
  from forms, few rows: -0.5828
  from forms, few rows × odds: -0.5008
  from forms, guess: -1.2217
  from forms, guess × odds: -0.2879
  from forms, known word: -0.1942
  from forms, known word × odds: 0.1608
  from forms, paradigms: 0.0562
  from forms, paradigms × odds: 1.4217
  from forms, word with its own tag: -0.4973
  from forms, word with its own tag × odds: 0.3248
  from lemma: -0.2558
  from lemma × odds: 1.0564
  from lemma, few rows: -0.0846
  from lemma, few rows × odds: -0.1234
  from lemma, guess: -0.5602
  from lemma, guess × odds: 0.6764
  from lemma, known word: 1.8931
  from lemma, known word × odds: 0.6058
  from lemma, paradigms: -0.2558
  from lemma, paradigms × odds: 1.0564
  from lemma, word with its own tag: 0.2791
  from lemma, word with its own tag × odds: 0.8124
analyses:
  gives the form back: 0.7
  tagger: 0.1
  tagger, for the tags: 0.15
  lemmatizers: 0.35
  known word: 0.8
  spelling: 0.95
  shortness: 0.2
  known tags: 0.35
  listed: 10.0
analysis confidence:
  any word: -0.4
  any word × odds: 2.25
  short word: 0.0
  short word × odds: 0.0
  has a digit: 0.0
  has a digit × odds: 0.0
  is its lemma: 0.0
  is its lemma × odds: 0.0
