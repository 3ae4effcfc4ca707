#!/usr/bin/env Rscript
# usage: tables.R read|write FILE.  data.table's fread or fwrite.

library(data.table)
setDTthreads(1)
arguments <- commandArgs(TRUE)
table <- fread(arguments[2])
work <- if (arguments[1] == "read") function() fread(arguments[2]) else function() fwrite(table, "/dev/null")
seconds <- function() {
    start <- proc.time()
    for (times in 1:1000) {
        work()
        spent <- sum((proc.time() - start)[1:2])
        if (spent > 0.1) break
    }
    spent / times
}
cat("seconds", min(replicate(2, seconds())), "\n")
