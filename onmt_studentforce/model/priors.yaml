# benchmarks/priors.py writes this file.
forms:
  'any word: analogy': 0.6963
  'any word: analogy × its words': -0.2773
  'any word: distance from lemma': 0.559
  'any word: distance from nearest': -0.755
  'any word: every analogy': 0.4664
  'any word: inflectors': 0.239
  'any word: inflectors × lemmas': 0.0739
  'any word: is none of these': -5.5067
  'any word: least backed letters': 0.2205
  'any word: new runs of letters': -1.0409
  'any word: no word breaks its rule': 0.6816
  'any word: reinflector': 0.1653
  'any word: reinflector × lemmas': -0.0205
  'any word: syncretism': 1.2306
  'any word: usual changes': 0.3938
  'known word of a sparse table: analogy': -0.4042
  'known word of a sparse table: analogy × its words': 0.1168
  'known word of a sparse table: distance from lemma': -0.0718
  'known word of a sparse table: distance from nearest': -0.1657
  'known word of a sparse table: every analogy': -0.2418
  'known word of a sparse table: inflectors': 0.1625
  'known word of a sparse table: inflectors × lemmas': 0.3488
  'known word of a sparse table: is none of these': 0.8019
  'known word of a sparse table: least backed letters': 0.1564
  'known word of a sparse table: new runs of letters': -0.3237
  'known word of a sparse table: no word breaks its rule': 0.1404
  'known word of a sparse table: reinflector': -0.2058
  'known word of a sparse table: reinflector × lemmas': -0.254
  'known word of a sparse table: syncretism': 0.2983
  'known word of a sparse table: usual changes': -0.0414
  'known word: analogy': -0.2729
  'known word: analogy × its words': 0.1159
  'known word: distance from lemma': -0.0385
  'known word: distance from nearest': 0.5386
  'known word: every analogy': -0.5182
  'known word: inflectors': 0.4253
  'known word: inflectors × lemmas': -0.3105
  'known word: is none of these': 0.947
  'known word: least backed letters': 0.0661
  'known word: new runs of letters': 0.7735
  'known word: no word breaks its rule': 0.2584
  'known word: reinflector': 0.119
  'known word: reinflector × lemmas': 0.2444
  'known word: syncretism': -0.9148
  'known word: usual changes': -0.3985
  'word with its own tag: analogy': -0.0815
  'word with its own tag: analogy × its words': -0.0307
  'word with its own tag: distance from lemma': 0.0742
  'word with its own tag: distance from nearest': 0.4176
  'word with its own tag: every analogy': 0.2309
  'word with its own tag: inflectors': 0.552
  'word with its own tag: inflectors × lemmas': 0.1126
  'word with its own tag: is none of these': 0.3875
  'word with its own tag: least backed letters': -0.2145
  'word with its own tag: new runs of letters': 0.0517
  'word with its own tag: no word breaks its rule': 0.1656
  'word with its own tag: reinflector': 0.0641
  'word with its own tag: reinflector × lemmas': 0.0137
  'word with its own tag: syncretism': 0.3062
  'word with its own tag: usual changes': -0.0876
confidence:
  from forms: -0.168
  from forms × odds: 2.6358
  from forms, few rows: -0.5517
  from forms, few rows × odds: -0.5913
  from forms, guess: -1.2368
  from forms, guess × odds: -0.2659
  from forms, known word: -0.2339
  from forms, known word × odds: 0.249
  from forms, one network: -0.355
  from forms, one network × odds: 0.4806
  from forms, paradigms: 0.2821
  from forms, paradigms × odds: 0.2703
  from forms, word with its own tag: 0.045
  from forms, word with its own tag × odds: -0.0686
  from lemma: 0.5609
  from lemma × odds: 2.4194
  from lemma, few rows: -0.0617
  from lemma, few rows × odds: -0.2794
  from lemma, guess: -0.757
  from lemma, guess × odds: 0.7478
  from lemma, known word: 1.2651
  from lemma, known word × odds: 0.7059
  from lemma, one network: -0.1149
  from lemma, one network × odds: -0.5355
  from lemma, paradigms: -0.824
  from lemma, paradigms × odds: -0.3338
  from lemma, word with its own tag: 0.486
  from lemma, word with its own tag × odds: 0.925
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
