# Do imbalance corrections help? The 24 scenarios of van den Goorbergh and others
# (doi 10.1093/jamia/ocac093), who used 2,000 replicates. See results/figures/calibration.png.
populations:
  - {name: plain, predictors: [3, 6, 12, 24], prevalence: [0.01, 0.1, 0.3], auc: 0.75}
sample_sizes: [2500, 5000]
replicates: 80
estimators:
  - cross_entropy
  - undersampled
  - oversampled
  - smote
  - ridge_cv
  - {name: ridge_under, method: ridge_cv, resample: undersampled}
  - {name: ridge_over, method: ridge_cv, resample: oversampled}
  - {name: ridge_smote, method: ridge_cv, resample: smote}
  # The same with a refitted intercept. Without resampling, the intercept is right already.
  - {name: under_refit, method: undersampled, recalibrate: true}
  - {name: over_refit, method: oversampled, recalibrate: true}
  - {name: smote_refit, method: smote, recalibrate: true}
  - {name: ridge_under_refit, method: ridge_cv, resample: undersampled, recalibrate: true}
  - {name: ridge_over_refit, method: ridge_cv, resample: oversampled, recalibrate: true}
  - {name: ridge_smote_refit, method: ridge_cv, resample: smote, recalibrate: true}
