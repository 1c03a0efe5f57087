# Snakemake applies this to every run, on top of any other profile.
cores: all
# adaptrace holds a lock of its own on the results, which a crash cannot leave behind.
nolock: true
# Outputs are renamed into place when complete, so a job that outlived its run keeps its result.
ignore-incomplete: true
# The stamps say what has changed. Checksums of inputs would be stale for such a job.
max-checksum-file-size: 0
