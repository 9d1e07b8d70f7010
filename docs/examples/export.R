# Writes r-export/. Run it in this folder.
library(pls)
X <- as.matrix(read.csv("exercise.csv"))
Y <- as.matrix(read.csv("body.csv"))
model <- plsr(Y ~ X, ncomp = 2, scale = TRUE)
write.csv(coef(model), "r-export/coef.csv")
write.csv(fitted(model)[, , 2], "r-export/predictions.csv")
write.csv(unclass(scores(model)), "r-export/x_scores.csv")
