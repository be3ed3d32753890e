# benchmarks/priors.py writes this file.
forms:
  'any word: analogy': 0.6966
  'any word: analogy × its words': -0.2765
  'any word: distance from lemma': 0.5616
  'any word: distance from nearest': -0.7531
  'any word: every analogy': 0.4641
  'any word: inflectors': 0.2409
  'any word: inflectors × lemmas': 0.075
  'any word: is none of these': -5.5021
  'any word: least backed letters': 0.2189
  'any word: new runs of letters': -1.0377
  'any word: no word breaks its rule': 0.6842
  'any word: reinflector': 0.1646
  'any word: reinflector × lemmas': -0.0216
  'any word: syncretism': 1.227
  'any word: usual changes': 0.3949
  'known word of a sparse table: analogy': -0.5049
  'known word of a sparse table: analogy × its words': 0.1143
  'known word of a sparse table: distance from lemma': -0.0134
  'known word of a sparse table: distance from nearest': -0.036
  'known word of a sparse table: every analogy': -0.3011
  'known word of a sparse table: inflectors': 0.5748
  'known word of a sparse table: inflectors × lemmas': 0.106
  'known word of a sparse table: is none of these': 1.2902
  'known word of a sparse table: least backed letters': 0.0899
  'known word of a sparse table: new runs of letters': -0.3414
  'known word of a sparse table: no word breaks its rule': 0.2972
  'known word of a sparse table: reinflector': -0.2311
  'known word of a sparse table: reinflector × lemmas': -0.1864
  'known word of a sparse table: syncretism': 0.0769
  'known word of a sparse table: usual changes': -0.0491
  'known word: analogy': -0.2664
  'known word: analogy × its words': 0.1197
  'known word: distance from lemma': -0.0316
  'known word: distance from nearest': 0.5525
  'known word: every analogy': -0.544
  'known word: inflectors': 0.4581
  'known word: inflectors × lemmas': -0.2769
  'known word: is none of these': 1.036
  'known word: least backed letters': 0.0616
  'known word: new runs of letters': 0.7756
  'known word: no word breaks its rule': 0.2759
  'known word: reinflector': 0.1169
  'known word: reinflector × lemmas': 0.2518
  'known word: syncretism': -0.92
  'known word: usual changes': -0.3987
  'word with its own tag: analogy': -0.0432
  'word with its own tag: analogy × its words': -0.0327
  'word with its own tag: distance from lemma': 0.0768
  'word with its own tag: distance from nearest': 0.3678
  'word with its own tag: every analogy': 0.3767
  'word with its own tag: inflectors': 0.3165
  'word with its own tag: inflectors × lemmas': 0.245
  'word with its own tag: is none of these': 0.0853
  'word with its own tag: least backed letters': -0.2209
  'word with its own tag: new runs of letters': 0.0891
  'word with its own tag: no word breaks its rule': 0.0805
  'word with its own tag: reinflector': 0.1155
  'word with its own tag: reinflector × lemmas': -0.033
  'word with its own tag: syncretism': 0.3176
  'word with its own tag: usual changes': -0.0899
confidence:
  from forms: 0.0272
  from forms × odds: 2.7227
  from forms, few rows: -0.2989
  from forms, few rows × odds: -0.7311
  from forms, guess: -1.2477
  from forms, guess × odds: -0.245
  from forms, known word: -0.221
  from forms, known word × odds: 0.3141
  from forms, one network: -0.3534
  from forms, one network × odds: 0.4401
  from forms, paradigms: -0.0201
  from forms, paradigms × odds: 0.225
  from forms, word with its own tag: -0.1625
  from forms, word with its own tag × odds: -0.1639
  from lemma: 0.7264
  from lemma × odds: 2.3304
  from lemma, few rows: -0.6903
  from lemma, few rows × odds: -0.1229
  from lemma, guess: -2.2966
  from lemma, guess × odds: -0.2077
  from lemma, known word: 1.1026
  from lemma, known word × odds: 0.692
  from lemma, one network: -0.3809
  from lemma, one network × odds: -0.191
  from lemma, paradigms: -0.4865
  from lemma, paradigms × odds: -0.3614
  from lemma, word with its own tag: 0.3066
  from lemma, word with its own tag × odds: 0.9635
analyses:
  gives the form back: 0.6799
  known tags: 0.3484
  known word: 1.5422
  lemmatizers: 0.4515
  listed: 10.0
  shortness: 1.2343
  spelling: 0.7474
  tagger: 0.0899
  tagger, for the tags: 0.2898
analysis confidence:
  any word: -0.4631
  any word × odds: 2.0322
  has a digit: -0.1595
  has a digit × odds: -0.3264
  is its lemma: 0.3627
  is its lemma × odds: 1.1344
  short word: -0.1192
  short word × odds: -0.7543
