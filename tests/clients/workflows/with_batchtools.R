# Maps a function over four jobs: two succeed, one raises an error, and one dies. Then cancels one.
library(batchtools)
options(batchtools.verbose = FALSE, batchtools.progress = FALSE)

registry <- makeRegistry("registry", conf.file = NA)
registry$cluster.functions <- makeClusterFunctionsSlurm("slurm-simple", scheduler.latency = 0.1,
                                                        fs.latency = 0)
resources <- list(walltime = 600, memory = 300, ncpus = 1, partition = "main")
invisible(batchMap(function(x) {
  if (x == 3) stop("three")
  if (x == 4) tools::pskill(Sys.getpid(), tools::SIGKILL)
  if (x == 5) Sys.sleep(600)
  x * x
}, x = 1:5))

submitJobs(data.frame(job.id = 1:2, chunk = 1L), c(resources, chunks.as.arrayjobs = TRUE))
submitJobs(3:4, resources)
cat(waitForJobs(1:2, sleep = 0.5), unlist(reduceResultsList(1:2)), "\n")
cat(suppressWarnings(waitForJobs(3:4, sleep = 0.5, expire.after = 3)),
    findErrors()$job.id, findExpired()$job.id, "\n")

submitJobs(5, resources)
cat(findOnSystem()$job.id, killJobs(5)$killed, "\n")
