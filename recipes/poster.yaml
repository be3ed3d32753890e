# The counter of Shcherbakov, Muradoğlu and Vylomova (2020), trained as Aharoni and Goldberg (2017)
# train the model that the poster reuses: one example at a time, Adadelta, 100 epochs and no weight
# average. Their decoder has two layers, and ours one. Navajo takes the place of Nen.
languages: [russian, navajo]
sizes: [low]
seeds: 3
added:
  - {counter: s}
systems:
  poster:
    options:
      decoder_type: hard
      copy_gate: false
      encoder_type: brnn
      enc_layers: 2
      hidden_size: 100
      word_vec_size: 100
      dropout: [0]
      batch_size: 1
      optim: adadelta
      learning_rate: 1
      average_decay: 0
      weight_shrink: 0
      unseen_rate: 0
      epochs: 100
      valid_epochs: 10
      early_stopping: 0
    beam_size: 1
    seconds: {low: 80, medium: 800, high: 8000} # for a run on one core, for --dry-run
