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
  'no lemma: analogy': -0.0067
  'no lemma: analogy × its words': -0.141
  'no lemma: distance from lemma': 0.4615
  'no lemma: distance from nearest': 0.206
  'no lemma: every analogy': -0.1679
  'no lemma: inflectors': 0.7879
  'no lemma: inflectors × lemmas': 0.0517
  'no lemma: is none of these': -3.4609
  'no lemma: least backed letters': 0.4611
  'no lemma: new runs of letters': -0.7065
  'no lemma: no word breaks its rule': 0.5304
  'no lemma: reinflector': 0.1952
  'no lemma: reinflector × lemmas': -0.0309
  'no lemma: syncretism': 0.8053
  'no lemma: usual changes': -0.0498
  'no lemma: inflectors × forms read': 0.039
  'no lemma: length': 0.3291
  'list, in respelling: listed': 3.0664
  'list, in respelling: commonness': 1.5722
  'list, in respelling: listed and unchanged': 0.0948
  'list, in respelling: is none of these': -0.2707
  'list, in respelling: networks': 0.5535
  'list, in respelling: networks, if likely': -0.1361
  'list, in respelling: distance from their best': -0.9314
  'list: listed': 0.0
  'list: commonness': 0.0
  'list: listed and unchanged': 0.0
  'list: is none of these': -2.5
  'list: networks': 0.7
  'list: networks, if likely': 0.0
  'list: distance from their best': 0.0
  'no lemma: none × forms read': -0.5311
confidence:
  from a list: -0.0444
  from a list × odds: 2.4674
  no lemma: -0.405
  no lemma × odds: 2.8101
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
  from a list, few rows: -0.9585
  from a list, few rows × odds: 0.1566
  no lemma, few rows: 0.244
  no lemma, few rows × odds: -0.5725
  no lemma, guess: -1.637
  no lemma, guess × odds: -0.4903
  no lemma, rare cell: 0.0116
  no lemma, rare cell × odds: -0.396
  no lemma, forms read: -0.0172
  no lemma, forms read × odds: 0.2867
analyses:
  gives the form back: 0.7546
  known tags: 0.3303
  known word: 1.6886
  lemmatizers: 0.4121
  listed: 7.1801
  shortness: 1.3095
  spelling: 0.7077
  tagger: 0.1396
  tagger, for the tags: 0.1912
analysis confidence:
  any word: -0.3853
  any word × odds: 1.9691
  has a digit: -0.0593
  has a digit × odds: -0.1659
  is its lemma: 0.4396
  is its lemma × odds: 0.8511
  listed: -0.0356
  listed × odds: 0.0918
  not listed: -0.3266
  not listed × odds: -0.7801
  short word: -0.1776
  short word × odds: -0.5515
lemma confidence:
  any word: -0.0767
  any word × odds: 1.2123
  has a digit: 0.0072
  has a digit × odds: 0.2266
  is its lemma: 0.468
  is its lemma × odds: -0.4133
  listed: -0.0315
  listed × odds: 0.4059
  not listed: -0.3522
  not listed × odds: -0.363
  short word: 0.0868
  short word × odds: -0.2169
