# Figure 3 of Nicolai and Silfverberg (2020) on a grid that a laptop can finish: the recipe `hard`
# with fewer seeds and values of P.
languages: [arabic, basque, english, finnish, german, navajo, persian, sanskrit, turkish, zulu]
sizes: [low, medium, high]
seeds: {low: 3, medium: 1, high: 1}
student_forcing:
  low: [0, 0.1, 0.3, 0.5]
  medium: [0, 0.1]
  high: [0, 0.1]
systems:
  hard: hard/hard
