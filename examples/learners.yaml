# Do I need more than logistic regression? See noise_level.png in results/figures.
# It needs scikit-learn. A key that is left out takes its default.
populations:
  - name: curved
    prevalence: 0.02
    correlation: 0.2
    predictors:
      - {name: age, odds_ratio: 1.8}
      - {name: male, distribution: "binary:0.5", odds_ratio: 1.3}
      - name: smoking
        shares: {never: 0.55, former: 0.3, current: 0.15}
        odds_ratio: {former: 1.2, current: 1.8}
      - {name: hypertension, distribution: "binary:0.15", odds_ratio: 1.5}
      - {name: diabetes, distribution: "binary:0.08", odds_ratio: 1.6}
      - {name: crp, distribution: "lognorm:s=0.5", odds_ratio: 1.3}
      - {name: height}
    # A curve, an interaction and a step, which no straight line in the predictors can follow.
    effects: {"I(age**2)": 1.25, "male:hypertension": 2.5, "I(crp > 2)": 3}
sample_sizes: [1500, 5000, 15000, 50000]
replicates: 20 # few, since a forest of 50,000 rows takes seconds
estimators:
  - cross_entropy
  - {name: splines, method: firth, formula: ". - age + cr(age, df=4) - crp + cr(crp, df=4)"}
  - name: boosting
    model: sklearn.ensemble.HistGradientBoostingClassifier
    parameters: {max_depth: 2, learning_rate: 0.05, min_samples_leaf: 50, early_stopping: false}
  - name: forest
    model: sklearn.ensemble.RandomForestClassifier
    parameters: {n_estimators: 100, min_samples_leaf: 25, max_samples: 0.5}
