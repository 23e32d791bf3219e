# The settings of the study. A key that you leave out takes the value shown here.
# 1e6, 1.0e+6 and 1000000 mean the same. docs/reference/settings.md lists the limits.

# Change it to see which findings are chance. Exact results do not depend on it.
seed: 20150312

# Your own populations, to compare the estimators on; docs/populations.md has every kind:
#   - {name: plain, prevalence: [0.002, 0.02], auc: 0.78, predictors: 6}
#   - {name: pilot, file: pilot.csv, outcome: died, exclude: [id]}
# The study is then these, crossed with sample_sizes and estimators, in place of the post's.
# It also uses seed, thresholds, events, events_per_term, replicates, batch_size, figures and
# datasets, and no other key.
populations: []

# With populations, the risks at which a model's decisions are judged, such as [0.01, 0.05].
# null takes a few multiples of each prevalence. A change here refits the samples.
thresholds: null

# The true effect: the logit is theta * sigma_n * X + kappa. Zero and negative values work.
# A number or a list. The lists of theta, lambda, distributions and links are crossed, and
# each combination gets a page in the figures.
theta: 1

# The expected number of positives among n, unless a scaling makes it grow. A number or a
# list, above 0 and below every n. Use thousands to see the large-sample theory hold.
lambda: 10

# The distribution of X: normal, uniform, laplace, exponential or t5, each with mean 0 and
# variance 1. Or any family of scipy.stats, continuous or discrete, under a name of yours:
#   [normal, {name: exposure, family: bernoulli, parameters: {p: 0.1}}]
distributions: [normal]

# The link of the truth: logit, probit or cloglog. The fitted model is always logistic, so
# the last two ask what happens when it is wrong.
links: [logit]

# How kappa is set. `lognormal` is the post's formula, which leaves fewer than lambda
# positives. `exact` solves for lambda. Keep both to see where the formula fails. The formula
# is for a normal X under logit, so every other model is run once, under `exact`.
calibrations: [lognormal, exact]

# A list of whole numbers up to 1e15; a large n costs no more than a small one. `auto` is
#   [1e2, 316, 1e3, 3162, 1e4, 31623, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12]
# whose half powers show the range in which the post's optimiser starts to wander. With
# populations it is five half powers of ten, from 1e3 or from about 20 of each one's events.
sample_sizes: auto

# With populations, either can set the sizes in place of sample_sizes: the expected events, or
# those for each term, such as [3, 10, 20]. An entry of populations may have sizes of its own.
events: null
events_per_term: null

# sigma_n = scale * n^power * (ln n)^log_power, with scale 1 and powers 0 unless given. The
# name becomes a file name. Growth slower than (ln n)^0.5 counts as slow, and faster as rapid.
# With lambda_power, lambda * n^lambda_power positives are expected; 1 makes lambda a prevalence.
scalings:
  - {name: constant}
  - {name: slow, log_power: 0.25}
  - {name: rapid, power: 0.25}

# The parts to run. `noise_level` is the post's experiment, `estimators` fits many samples of
# size n, and `loss_shape` shows why squared error has several minima. The exact values in
# population.csv are always computed.
analyses: [noise_level, estimators, loss_shape]

# (X, Y) pairs in one Monte Carlo estimate. They hold no positive once n passes about
# draws * lambda, so raise it to move the collapse. More draws take no more time.
draws: 1e5

# The budget of one noisy optimisation, spent in generations of 20. Below about 200 the
# search ends before it has settled, even where the draws hold many positives.
max_evaluations: 600

# Independent Monte Carlo samples and optimisations in a cell. Raise it to see more of their
# spread.
repeats: 5

# A list of the estimators to compare. `auto` is [cross_entropy, squared_error, firth], less
# squared_error if there are populations, since it is very slow with several terms. There are also
# flic, flac, ridge, ridge_cv, lasso_cv, balanced, undersampled, oversampled, smote and focal, a
# function of your own, and with populations any classifier; docs/estimators.md has them all:
#   - {name: smote_ridge, method: ridge_cv, resample: smote, recalibrate: true}
#   - {name: forest, model: sklearn.ensemble.RandomForestClassifier, parameters: {max_depth: 6}}
#   - {name: five, method: undersampled, ratio: 5, correct_intercept: false}
#   - {name: mine, file: mine.py, function: fit}
estimators: auto

# Further standard normal predictors that have no effect, but that the estimators must fit.
# A number or a list, up to 50. With rare events and a large n, leave out squared_error.
null_predictors: 0

# Samples of size n that each estimator is fitted to. 1000 gives a 95% coverage to within
# 0.7 points (one standard error), and four times as many halve that.
replicates: 1000

# The most replicates of a model in one job, a multiple of 250. It changes no result. Raise it
# on a cluster, so that a job takes minutes rather than seconds.
batch_size: 1000

# The figures' width in inches (3.4 fits one column of a journal), their font size in points, and
# their formats, from pdf, png, svg and eps. `style` may name a matplotlib style file. A change
# here only redraws the figures. With `populations`, the keys x, rows and columns may each name a
# factor, such as n, prevalence or estimator.
figures: {width: 7, font_size: 9, formats: [pdf, png], style: null}

# Your own tables to measure, with the options of `noiselevel measure`. For example:
#   - {name: health, file: data/health.csv, outcome: hlthp, predictors: [physlm, disea]}
datasets: []
