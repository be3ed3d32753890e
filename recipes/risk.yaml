# Minimum risk training, as in Nicolai and Silfverberg (2020). Its runs go on from the best
# checkpoint of the teacher-forced model of the hard recipe, which is trained once for all P.
languages: [arabic, basque, english, finnish, german, navajo, persian, sanskrit, turkish, zulu]
sizes: [low, medium, high]
seeds: 10
student_forcing: [0, 0.1, 0.2, 0.3, 0.4, 0.5]
systems:
  risk:
    start: hard/hard
    options:
      risk_samples: 20
      optim: adam
      learning_rate: 0.001
      weight_shrink: 0
      dropout: [0.3] # Without it, a model that knows its table by heart samples only gold.
      unseen_rate: 0
    by_size: # The paper gives no schedule for this stage. This one is ours.
      low: {batch_size: 10, average_decay: 0.02, epochs: 20, valid_epochs: 2, early_stopping: 5}
      medium: {batch_size: 20, average_decay: 0.01, epochs: 10, valid_epochs: 1, early_stopping: 5}
      high: {batch_size: 40, average_decay: 0.005, epochs: 1, valid_steps: 125, early_stopping: 3}
    beam_size: 4
    seconds: {low: 40, medium: 150, high: 700} # for both stages on one core, for --dry-run
