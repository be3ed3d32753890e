# The counter of Shcherbakov, Muradoğlu and Vylomova (2020), on hard attention with no copy gate.
# Their Nen data is not public, so Navajo takes its place; --table runs this on your own.
# The poster gives no sizes or schedule, so these are the hard recipe's, run to the last epoch.
# The pointer-generator is our addition.
languages: [russian, navajo]
sizes: [low]
seeds: 5
student_forcing: [0]
counter: [n, i, f, u, s, 3s]
systems:
  gateless:
    options:
      decoder_type: hard
      copy_gate: false
      encoder_type: brnn
      enc_layers: 1
      hidden_size: 200
      word_vec_size: 100
      dropout: [0]
      optim: adam
      weight_shrink: 0
      unseen_rate: 0
      early_stopping: 0
    by_size:
      low: {batch_size: 10, learning_rate: 0.003, average_decay: 0.02, epochs: 60, valid_epochs: 5}
      medium: {batch_size: 20, learning_rate: 0.003, average_decay: 0.01, epochs: 30, valid_epochs: 2}
      high: {batch_size: 40, learning_rate: 0.002, average_decay: 0.005, epochs: 20, valid_epochs: 1}
    beam_size: 1
    seconds: {low: 16, medium: 60, high: 300} # for a run on one core, for --dry-run
  pointer: pointer/pointer
