"""What domains and plugins share."""
