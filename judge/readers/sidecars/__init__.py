"""What lies beside the logs: tasks, predictions and outcomes."""
