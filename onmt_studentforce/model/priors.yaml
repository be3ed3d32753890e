# benchmarks/priors.py writes this file.
forms:
  'any word: analogy': 0.6212
  'any word: analogy × its words': -0.2958
  'any word: distance from lemma': 0.5595
  'any word: distance from nearest': -0.7538
  'any word: every analogy': 0.4869
  'any word: inflectors': 0.2111
  'any word: inflectors × lemmas': 0.0616
  'any word: is none of these': -5.5032
  'any word: least backed letters': 0.2961
  'any word: new runs of letters': -1.0532
  'any word: no word breaks its rule': 0.7225
  'any word: reinflector': 0.1674
  'any word: reinflector × lemmas': -0.0135
  'any word: syncretism': 1.2332
  'any word: usual changes': 0.4288
  'known word of a sparse table: analogy': -0.3858
  'known word of a sparse table: analogy × its words': 0.1771
  'known word of a sparse table: distance from lemma': -0.1269
  'known word of a sparse table: distance from nearest': -0.0992
  'known word of a sparse table: every analogy': 0.0482
  'known word of a sparse table: inflectors': 0.3463
  'known word of a sparse table: inflectors × lemmas': 0.3317
  'known word of a sparse table: is none of these': 0.9295
  'known word of a sparse table: least backed letters': 0.32
  'known word of a sparse table: new runs of letters': -0.2882
  'known word of a sparse table: no word breaks its rule': -0.1733
  'known word of a sparse table: reinflector': -0.3456
  'known word of a sparse table: reinflector × lemmas': -0.2944
  'known word of a sparse table: syncretism': -0.0309
  'known word of a sparse table: usual changes': -0.3009
  'known word: analogy': -0.2122
  'known word: analogy × its words': 0.1386
  'known word: distance from lemma': -0.0419
  'known word: distance from nearest': 0.5391
  'known word: every analogy': -0.5141
  'known word: inflectors': 0.4693
  'known word: inflectors × lemmas': -0.2646
  'known word: is none of these': 0.9778
  'known word: least backed letters': 0.0049
  'known word: new runs of letters': 0.7978
  'known word: no word breaks its rule': 0.1993
  'known word: reinflector': 0.0959
  'known word: reinflector × lemmas': 0.2123
  'known word: syncretism': -0.9246
  'known word: usual changes': -0.4378
  'word with its own tag: analogy': -0.1259
  'word with its own tag: analogy × its words': -0.016
  'word with its own tag: distance from lemma': 0.0774
  'word with its own tag: distance from nearest': 0.4316
  'word with its own tag: every analogy': 0.1683
  'word with its own tag: inflectors': 0.5218
  'word with its own tag: inflectors × lemmas': 0.1448
  'word with its own tag: is none of these': 0.1983
  'word with its own tag: least backed letters': -0.3267
  'word with its own tag: new runs of letters': -0.1666
  'word with its own tag: no word breaks its rule': -0.0278
  'word with its own tag: reinflector': 0.1536
  'word with its own tag: reinflector × lemmas': 0.0286
  'word with its own tag: syncretism': 0.412
  'word with its own tag: usual changes': -0.0643
confidence:
  from forms: -0.2022
  from forms × odds: 2.6802
  from forms, few rows: -0.5268
  from forms, few rows × odds: -0.6764
  from forms, guess: -1.2593
  from forms, guess × odds: -0.2824
  from forms, known word: -0.2481
  from forms, known word × odds: 0.2916
  from forms, one network: -0.0445
  from forms, one network × odds: 0.6575
  from forms, paradigms: 0.3161
  from forms, paradigms × odds: 0.2705
  from forms, word with its own tag: -0.2872
  from forms, word with its own tag × odds: 0.0405
  from lemma: 0.6216
  from lemma × odds: 2.4605
  from lemma, few rows: -0.0914
  from lemma, few rows × odds: -0.2701
  from lemma, guess: -0.7012
  from lemma, guess × odds: 0.7249
  from lemma, known word: 1.4613
  from lemma, known word × odds: 0.6805
  from lemma, one network: 0.0702
  from lemma, one network × odds: -0.7212
  from lemma, paradigms: -0.9386
  from lemma, paradigms × odds: -0.3403
  from lemma, word with its own tag: 0.3459
  from lemma, word with its own tag × odds: 0.9271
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
