# The edit transducer of Makarov and Clematide (2018), with our default sizes and schedule.
# With no student_forcing, training follows the model more often with each epoch, as theirs does.
languages: [arabic, basque, english, finnish, german, navajo, persian, sanskrit, turkish, zulu]
sizes: [low, medium, high]
seeds: 5
systems:
  edit:
    options: {decoder_type: edit}
    beam_size: 4
    seconds: {low: 15, medium: 60, high: 200} # for a run on one core, for --dry-run
