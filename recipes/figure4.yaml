# Figure 4 of Nicolai and Silfverberg (2020) compares the runs of Figures 2 and 3 with these of
# minimum risk training, which have one seed and one P besides 0.
include: [figure2, figure3]
languages: [arabic, basque, english, finnish, german, navajo, persian, sanskrit, turkish, zulu]
sizes: [low, medium, high]
seeds: 1
student_forcing:
  low: [0, 0.3]
  medium: [0, 0.1]
  high: [0, 0.1]
systems:
  risk: risk/risk
