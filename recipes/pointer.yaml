# The pointer-generator of Nicolai and Silfverberg (2020): their Figure 2.
languages: [arabic, basque, english, finnish, german, navajo, persian, sanskrit, turkish, zulu]
sizes: [low, medium, high]
seeds: 10
student_forcing: [0, 0.1, 0.2, 0.3, 0.4, 0.5]
systems:
  pointer:
    options:
      decoder_type: pointer
      encoder_type: rnn
      enc_layers: 2
      dec_layers: 2
      word_vec_size: 500
      dropout: [0.3]
      param_init: 0.1
      batch_size: 64
      optim: adam
      learning_rate: 0.001
      average_decay: 0
      weight_shrink: 0
      unseen_rate: 0
      valid_steps: 500
      early_stopping: 0
    by_size:
      low: {hidden_size: 50, train_steps: 10000}
      medium: {hidden_size: 200, train_steps: 10000}
      high: {hidden_size: 200, train_steps: 20000}
    beam_size: 5
    seconds: {low: 50, medium: 500, high: 900} # for a run on one core, for --dry-run
