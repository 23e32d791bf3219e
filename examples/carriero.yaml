# Do imbalance corrections harm a logistic model? These are scenarios 1 to 6 of Carriero and
# others (doi 10.1002/sim.10320). See results/figures/calibration.png and percentiles.csv.
# The sizes are half of Riley's minimum for each share of events, and that minimum.
populations:
  - {name: balanced, file: carriero.py, parameters: {share: 0.5}, sample_sizes: [193, 385]}
  - {name: moderate, file: carriero.py, parameters: {share: 0.2}, sample_sizes: [124, 247]}
  - {name: rare, file: carriero.py, parameters: {share: 0.02}, sample_sizes: [899, 1797]}
replicates: 2000
thresholds: [0.02, 0.1, 0.5]
estimators:
  - cross_entropy
  - undersampled
  - oversampled
  - smote
