# Writes glmnet.csv from small_table.csv. Run it in this folder.
library(glmnet)
glmnet.control(thresh = 1e-20, maxit = 1e7, epsnr = 1e-12, mxitnr = 200)
rows <- read.csv("small_table.csv")
X <- with(rows, cbind(x1, x2, x3, x1_x3 = x1 * x3, x1_x1 = x1^2, x2_x2 = x2^2))
found <- NULL
for (outcome in c("rare", "separated")) {
  for (method in c("ridge_cv", "lasso_cv")) {
    fit <- cv.glmnet(X, rows[[outcome]], family = "binomial", alpha = 1 * (method == "lasso_cv"),
                     lambda = 1.5^(6:-21), foldid = rep(1:10, length.out = nrow(X)))
    lines <- signif(t(as.matrix(coef(fit$glmnet.fit))), 8)
    colnames(lines)[1] <- "intercept"
    found <- rbind(found, data.frame(outcome, method, penalty = signif(fit$lambda, 10),
                                     deviance = signif(fit$cvm, 8),
                                     chosen = fit$lambda == fit$lambda.min, lines))
  }
}
write.csv(found, "glmnet.csv", row.names = FALSE, quote = FALSE)
