"""What each page shows. The service and the report both render these."""
