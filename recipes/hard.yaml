# Hard attention with a copy gate, as in Nicolai and Silfverberg (2020): their Figure 3.
# Sizes, epochs and patience are theirs. They train on one example at a time; the batches, Adam's
# rate and the weight average that makes up for the noisier steps are ours.
languages: [arabic, basque, english, finnish, german, navajo, persian, sanskrit, turkish, zulu]
sizes: [low, medium, high]
seeds: 10
student_forcing: [0, 0.1, 0.2, 0.3, 0.4, 0.5]
systems:
  hard:
    options:
      decoder_type: hard
      encoder_type: brnn
      enc_layers: 1
      hidden_size: 200
      word_vec_size: 100
      dropout: [0]
      optim: adam
      weight_shrink: 0
      unseen_rate: 0
    by_size: # Patience is early_stopping times valid_epochs.
      low: {batch_size: 10, learning_rate: 0.003, average_decay: 0.02, epochs: 60, valid_epochs: 5, early_stopping: 4}
      medium: {batch_size: 20, learning_rate: 0.003, average_decay: 0.01, epochs: 30, valid_epochs: 2, early_stopping: 5}
      high: {batch_size: 40, learning_rate: 0.002, average_decay: 0.005, epochs: 20, valid_epochs: 1, early_stopping: 10}
    beam_size: 4
    seconds: {low: 18, medium: 60, high: 300} # for a run on one core, for --dry-run
