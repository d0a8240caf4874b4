"""Rating runs: rubrics, the questions built from them, and the judges that answer."""
