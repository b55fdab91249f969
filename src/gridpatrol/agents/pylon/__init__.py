"""Controllers for the pylon inspection."""
