# Made-up pairs and weight decay on the models of the recipe `stock`, in all ten languages. Their
# values were chosen on Finnish, German and Turkish.
languages: [arabic, basque, english, finnish, german, navajo, persian, sanskrit, turkish, zulu]
sizes: [medium]
seeds: 2
added:
  - {made_up_rate: auto, weight_shrink: auto}
systems:
  lstm: {like: stock/lstm, options: {}, beam_size: 1, seconds: {medium: 60}}
  transformer: {like: stock/transformer, options: {}, beam_size: 1, seconds: {medium: 70}}
