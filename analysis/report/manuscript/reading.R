# ---- Reading the export. This part is the same for every study. ----

export <- c(commandArgs(trailingOnly = TRUE), export)[1]
if (!file.exists(file.path(export, "participants.csv"))) {
  stop("There is no export in the folder '", export, "'. Run: Rscript reproduce.R EXPORT_FOLDER", call. = FALSE)
}

# Every cell is read as text. The export puts an apostrophe before text that a spreadsheet would run.
# An older export lacks some tables, which the report then writes into the folder `converted` beside this script.
table_of <- function(name) {
  script <- gsub("~+~", " ", sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)), fixed = TRUE)
  paths <- file.path(c(export, file.path(dirname(c(script, ".")[1]), "converted")), paste0(name, ".csv"))
  rows <- read.csv(c(paths[file.exists(paths)], paths)[1],
    colClasses = "character", na.strings = "", check.names = FALSE, encoding = "UTF-8"
  )
  names(rows) <- sub("^\ufeff", "", names(rows))
  rows[] <- lapply(rows, function(cells) sub("^'", "", cells))
  rows
}

people <- table_of("participants")

# One value for each row of `people`, from any number of values for each participant.
for_each_person <- function(participant, value, combine = mean) {
  given <- !is.na(value)
  as.numeric(tapply(value[given], factor(participant[given], people$participant), combine))
}

# A later wave counts only if it was finished.
finished <- function(wave) {
  column <- if (wave == 1) "status" else if (wave == 2) "follow_up_status" else paste0("wave_", wave, "_status")
  people[[column]] %in% "completed"
}

measure <- function(name, wave) {
  rows <- table_of("measures")
  rows <- rows[rows$wave == wave, ]
  ifelse(finished(wave), rows[[name]][match(people$participant, rows$participant)], NA)
}

category <- function(cells, options) factor(cells, unique(c(options, sort(cells, method = "radix"))))

# A row for each participant and item, with its value.
in_rounds <- function(name, wave) {
  rows <- table_of("rounds")
  rows <- rows[rows$wave == wave & !is.na(rows[[name]]) & rows$participant %in% people$participant[finished(wave)], ]
  data.frame(participant = rows$participant, item = rows$item, value = as.numeric(rows[[name]]))
}

over_rounds <- function(rounds, each = identity) for_each_person(rounds$participant, each(rounds$value))

# `other` is either rounds on the same items, or a value for each person.
minus <- function(rounds, other) {
  rounds$value <- rounds$value - if (is.data.frame(other)) {
    other$value[match(paste(rounds$participant, rounds$item), paste(other$participant, other$item))]
  } else {
    other[match(rounds$participant, people$participant)]
  }
  rounds
}

# The share of errors among the trials that a sorting task scores: those of its paired blocks, after each block's
# lead-in, that were answered within its limits. The rule on fast responses has already emptied the exported D.
error_rate <- function(step, wave, from_ms, to_ms, lead_in) {
  rows <- table_of("iat_trials")
  if ("step" %in% names(rows)) rows <- rows[rows$step == step, ]
  latency <- as.numeric(rows$latency_ms)
  scored <- rows$wave == wave & !is.na(rows$pairing) & as.numeric(rows$trial) > lead_in
  rows <- rows[which(scored & latency >= from_ms & latency <= to_ms), ]
  for_each_person(rows$participant, as.numeric(rows$error))
}

median_round_seconds <- function() {
  rows <- table_of("rounds")
  rows <- rows[rows$wave == 1, ]
  for_each_person(rows$participant, as.numeric(rows$seconds), median)
}

flagged <- function(flag) vapply(strsplit(people$flags, " "), function(flags) flag %in% flags, TRUE)

# ---- The tests. Each is two-sided, and uses those who are `analysed` and have the outcome. ----

result <- function(estimate, se, df, n, against = 0) {
  margin <- qt(0.975, df) * se
  t <- (estimate - against) / se
  data.frame(
    estimate = estimate, se = se, statistic = t, df = df, p = 2 * pt(-abs(t), df), n = n,
    ci_low = estimate - margin, ci_high = estimate + margin, row.names = NULL
  )
}

# A test that cannot be computed, as with too few people, gives an empty row.
or_empty <- function(test) {
  tryCatch(test, error = function(error) {
    message("A test could not be computed: ", conditionMessage(error))
    result(NA_real_, NA_real_, NA_real_, NA_integer_)
  })
}

# With `against` NA, the mean has an interval and no test.
one_sample <- function(outcome, against) {
  y <- na.omit(outcome[analysed])
  test <- t.test(y)
  result(mean(y), test$stderr, test$parameter, length(y), against)
}

welch <- function(outcome, first, second) {
  a <- na.omit(outcome[analysed & people$condition %in% first])
  b <- na.omit(outcome[analysed & people$condition %in% second])
  test <- t.test(a, b)
  result(mean(a) - mean(b), test$stderr, test$parameter, length(a) + length(b))
}

centred <- function(x) scale(x, scale = FALSE)

null_space <- function(x) with(eigen(crossprod(x), symmetric = TRUE), vectors[, values < 1e-11, drop = FALSE])

# The covariates, less whatever is constant in either group, such as a category that only the other one has. That can
# have no slope of its own there, and lm() would drop one product or another, depending on the order of the categories.
varying_in_both <- function(columns, z) {
  x <- do.call(cbind, lapply(columns, function(each) qr.Q(qr(each))))
  constant <- lapply(0:1, function(group) null_space(centred(x[z == group, , drop = FALSE])))
  x %*% null_space(t(do.call(cbind, constant)))
}

# Bell and McCaffrey's (2002) degrees of freedom for a coefficient's HC2 error, as clubSandwich::coef_test gives them.
degrees <- function(fit, name) {
  kept <- seq_len(fit$rank)
  basis <- qr.Q(fit$qr)[, kept, drop = FALSE]
  place <- match(name, colnames(fit$qr$qr))
  weight <- c(basis %*% solve(qr.R(fit$qr)[kept, kept])[place, ])
  leverage <- rowSums(basis^2)
  share <- ifelse(1 - leverage < 1e-7, 0, weight^2 / (1 - leverage))
  sum(share * (1 - leverage))^2 / (sum(share^2 * (1 - 2 * leverage)) + sum(crossprod(basis, basis * share)^2))
}

# Lin (2013). A missing number takes the mean, and a missing category is one of its own.
adjusted <- function(outcome, first, second, covariates) {
  used <- analysed & people$condition %in% c(first, second) & !is.na(outcome)
  y <- outcome[used]
  z <- as.numeric(people$condition[used] %in% first)
  columns <- lapply(covariates, function(x) {
    x <- x[used]
    if (is.numeric(x)) {
      if (length(unique(na.omit(x))) > 1) centred(ifelse(is.na(x), mean(x, na.rm = TRUE), x))
    } else if (length(unique(x)) > 1) {
      centred(model.matrix(~ addNA(factor(x), ifany = TRUE))[, -1])
    }
  })
  x <- do.call(cbind, columns)
  shared <- if (!is.null(x)) varying_in_both(Filter(length, columns), z)
  fit <- lm(y ~ ., data.frame(y, cbind(z, unname(x), if (length(shared)) z * shared)))
  # HC2, except that a row which is fitted exactly, such as a category's only member, adds 0 and not 0 / 0.
  hc2 <- function(residuals, leverage, df) ifelse(1 - leverage < 1e-7, 0, residuals^2 / (1 - leverage))
  se <- sqrt(sandwich::vcovHC(fit, omega = hc2)["z", "z"])
  # There is no test if the estimate rests mostly on such rows, whose errors are unknown.
  weight <- qr.coef(fit$qr, outer(seq_along(y), which(1 - hatvalues(fit) < 1e-7), "==") * 1)["z", ]
  if (sum(weight^2) >= summary(fit)$cov.unscaled["z", "z"] / 2) se <- NA
  result(coef(fit)["z"], se, degrees(fit, "z"), length(y))
}
