"""The service and the offline report, which share their pages."""
