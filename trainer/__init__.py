"""Training: settings, models, stages and the command line."""
