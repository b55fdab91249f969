"""What people look at: tables and pictures drawn from stored results."""
